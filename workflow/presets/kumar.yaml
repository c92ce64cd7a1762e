# The setting of Kumar, Guo, Aleali and Shakarian. The report puts their figures beside yours.
# This protocol scores above chance where nobody influences anybody: use it to compare, not to conclude.
spans: null
influence: null
predictor: null
cascades:
  protocols: [published]
  filters: [R100]
  classifiers: [rf, lr, ab, nb]
  ratios: [1, 2, 3, 4, 5, 6, 7, 8, 9]
