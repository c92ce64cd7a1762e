"""Works that the methods paragraph cites."""

from typing import NamedTuple


class Reference(NamedTuple):
    citation: str  # as it stands in a sentence
    entry: str  # as it stands in the reference list


MARIN = Reference(
    "Marin et al., 2017",
    "Marin, E., Guo, R. and Shakarian, P. (2017). Temporal analysis of influence to predict users’ adoption in online "
    "social networks. arXiv:1705.02399.",
)
KUMAR = Reference(
    "Kumar et al., 2016",
    "Kumar, N., Guo, R., Aleali, A. and Shakarian, P. (2016). An empirical evaluation of social influence metrics. "
    "arXiv:1607.00720.",
)
ZHANG = Reference(
    "Zhang et al., 2013",
    "Zhang, J., Liu, B., Tang, J., Chen, T. and Li, J. (2013). Social influence locality for modeling retweeting "
    "behaviors. Proceedings of the 23rd International Joint Conference on Artificial Intelligence, 2761–2767.",
)
GOYAL = Reference(
    "Goyal et al., 2010",
    "Goyal, A., Bonchi, F. and Lakshmanan, L. V. S. (2010). Learning influence probabilities in social networks. "
    "Proceedings of the Third ACM International Conference on Web Search and Data Mining, 241–250.",
)
BLONDEL = Reference(
    "Blondel et al., 2008",
    "Blondel, V. D., Guillaume, J.-L., Lambiotte, R. and Lefebvre, E. (2008). Fast unfolding of communities in large "
    "networks. Journal of Statistical Mechanics: Theory and Experiment, 2008(10), P10008.",
)
