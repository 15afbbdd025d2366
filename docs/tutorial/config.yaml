run: [mine]
studies:
  mine: {datasets: [tickets], learners: [original, commu, relevance], classifiers: [mlknn]}
datasets:
  tickets: {path: tickets.csv, labels: [billing, outage, urgent]}
learners:
  relevance: {class: relevance.Relevance, tune: {power: [0.5, 1, 2]}}
