# yaml-language-server: $schema=workflow/config.schema.json
# The default run: a short study of a simulated log. docs/workflow.md explains every key.

datasets:
  demo:
    simulate: {rows: 80000, tau_sus: 168, tau_fos: 24}  # the true spans, which the report should recover
  # mine:
  #   path: data/reposts.csv     # user, source, topic, time; or an export. docs/formats.md has more options
  #   since: 2024-03-01          # optional, as are until, exclude_topics and sample_topics
  #   follows: data/follows.csv  # optional: user, followee

seed: 0                             # or a list; the first seed gives the report
plugins: []                         # Python files that register your own measures and classifiers

spans:
  protocols: [strict]               # strict, published
  filters: [R30, R60, H20, H40]     # all, R<n> reposts, H<n> topics; the first gives the headline
  tau_sus: [24, 72, 168, 504]       # how long a repost keeps a tie alive: hours, or text such as 90min or 7d
  tau_fos: [8, 24, 72, 168]         # how long a neighbour's adoption is remembered
  classifiers: [rf]                 # rf, lr, ab, nb

influence:                          # choose these spans beforehand, never from the study's best cell
  tau_sus: 168                      # how long a repost makes someone a neighbour
  tau_fos: 24                       # how far "just before" and "just after" an adoption reach
  by: []                            # estimate per group: attribute names, same:NAME, period

cascades:
  protocols: [strict]               # strict, published
  filters: [all]
  split_at: null                    # ties before it make the graph, later topics are studied; null is the 75% mark
  horizon: 24                       # how soon an adoption must follow an exposure
  classifiers: [rf, lr, ab, nb]     # the first gives the headline
  ratios: [1, 2, 4]                 # training negatives per positive, up to 9; null skips the imbalance experiment

predictor:                          # null leaves it out
  max_pairs: 10000                  # of an adopter and an exposed user; the last fifth tests every model
  ranked: 200                       # test adoptions at which users are ranked
