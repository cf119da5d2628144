# Whether a share closes above its last close, one day at a time.
# After Hu, Tang, Xie and Jiang (2022), Frontiers in Business, Economics and Management 5(2).
#
# Data: daily quotes of Baosteel (600019) on the Shanghai Stock Exchange, as BaoStock serves them,
# in a CSV file beside this one. The study's other share is Hengrui (600276), and its small sample
# has `start: 2019-06-01`.
#
# Cut for time: the solver stops at `max_iter`, which a C of 1e6 can reach. The run says when.
recipe: direction

data:
  path: baosteel_600019.csv
  time: date
  target: close
  past: [open, high, low, volume]   # the study has nine inputs, and does not list them
  start: 2018-01-01
  end: 2020-03-01

horizon: 1
predict: direction

backtest:
  test: 20%
  refit: 1

forecasters:
  svm-linear: &linear
    window: 1
    anchor: none
    transforms: [standard]
    model: {name: svm, kernel: linear}
  svm-poly: &poly {<<: *linear, model: {name: svm, kernel: poly}}
  svm-rbf: &rbf {<<: *linear, model: {name: svm, kernel: rbf}}
  svm-tuned-rbf: &tuned
    <<: *rbf
    tune: {name: grid, space: {model.C: [1, 10, 100, 1e3, 1e4, 1e5, 1e6]}}

  # The study appears to use the prices of the day whose direction it forecasts.
  svm-linear-lookahead: {<<: *linear, lookahead: [inputs, transforms]}
  svm-poly-lookahead: {<<: *poly, lookahead: [inputs, transforms]}
  svm-rbf-lookahead: {<<: *rbf, lookahead: [inputs, transforms]}
  svm-tuned-rbf-lookahead: {<<: *tuned, lookahead: [inputs, transforms]}

metrics: [accuracy, precision, recall, f1, confusion, support]
seed: 0
