"""The constants of the effects model. Nothing heavy is imported here, since the config and the command read them."""

from statistics import NormalDist

# A case is paired, with this probability, with each case among the next `PAIRING_RANGE` first adoptions.
PAIRING_PROBABILITY = 0.2
PAIRING_RANGE = 50

SIGNIFICANCE_LEVEL = 0.05
CRITICAL_VALUE = NormalDist().inv_cdf(1 - SIGNIFICANCE_LEVEL / 2)

# An estimate needs pairs of both signs in each of its terms, and enough topics for clustered errors.
MIN_PAIRS_PER_SIGN = 10
MIN_TOPICS = 30
# The discontinuity needs a bandwidth of this many steps of the log's clock.
MIN_BANDWIDTH_STEPS = 4

EVIDENCE = "evidence consistent with influence"
NEIGHBOURS_FIRST = "neighbours adopt first"
NO_EVIDENCE = "no evidence"
CANNOT_TELL = "cannot tell"

# The grouping variables that need no attribute table, and the prefix that compares a user with the neighbour.
KIND = "kind"
PERIOD = "period"
SAME_PREFIX = "same:"

# A design has two columns per bin or group, and stores a column's index in one byte.
MAX_BIN_COUNT = 100
MAX_GROUP_COUNT = 60

INTERVAL_COLUMNS = ["estimate", "low", "high"]
TABLE_NAMES = ("summary", "by_lag", "event_study", "by_tie_age", "by_exposure_count", "by_account", "by_group")
DETAILS_FILE_NAME = "details.json"
FILE_NAMES = (*(f"{name}.csv" for name in TABLE_NAMES), DETAILS_FILE_NAME)
