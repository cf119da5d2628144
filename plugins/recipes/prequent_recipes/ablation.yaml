# Does decomposing help, and how much of its gain in a paper may be look-ahead?
#
# Data: that of the recipe `oxygen`, in a CSV file beside this one. For that of `csi300`, write:
#   data: {path: csi300_2002_2022.csv, time: date, target: close}
#   season: 5
#
# Cut for time: a narrow GRU, 10 epochs and one seed. For more, add `seeds: [0, 1, 2]`.
recipe: ablation

data: {path: peconic_river_2019_2020_30min.csv, time: datetime_utc, target: do_mgl}

horizon: 4

backtest:
  test: 20%

forecasters:
  grid:
    window: 24
    vary:
      model: [ridge, {name: gru, hidden: 32, epochs: 10}]
      # The wavelet is two-sided, as in most papers. A causal one has nothing to leak.
      decomposer: [null, stl, mstl, emd, eemd, ceemdan, vmd, ssa, {name: wavelet, causal: false}]
      lookahead: [null, decomposition]

metrics: [mae, rmse]
