% A rival in MATLAB or Octave: ridge regression on each exported fold.
mkdir('ridge');
for fold = 0:numel(dir('out/yeast/fold-*.mat')) - 1
  load(sprintf('out/yeast/fold-%d.mat', fold));
  X = [train_data, ones(size(train_data, 1), 1)];
  W = (X' * X + eye(size(X, 2))) \ (X' * (train_target' > 0));
  scores = min(max([test_data, ones(size(test_data, 1), 1)] * W, 0), 1);

  file = fopen(sprintf('ridge/yeast-%d.csv', fold), 'w');
  fprintf(file, 'row%s\n', sprintf(',score_%s', label_names{:}));
  fprintf(file, ['%d', repmat(',%.17g', 1, size(scores, 2)), '\n'], [test_rows, scores]');
  fclose(file);
end
