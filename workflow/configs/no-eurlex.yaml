# Both papers without the five EUR-Lex sets, which are most of the whole run's time:
#   snakemake --cores 8 --configfile workflow/configs/no-eurlex.yaml
studies:
  commu:
    datasets: [genbase, society, social, reference, health, education, computers, business, arts, yeast,
               corel5k, rcv1-subset1, corel16k001]
  bir:
    datasets: [scene, corel5k, delicious]
