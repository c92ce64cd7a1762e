import pandas as pd
import pytest

import uptake
from tests.random_logs import LOG_KINDS, generate_case, to_timestamp
from tests.reference.spans import encode_times


@pytest.mark.parametrize("kind", LOG_KINDS)
def test_graph_at_matches_reference(kind):
    case = generate_case(0, kind)
    expected = case.reference.build_graph(set(case.log.users), *encode_times([to_timestamp(20)]), 5)
    assert set(uptake.graph_at(case.log, to_timestamp(20), 5).edges) == set(expected.edges) != set()


@pytest.mark.parametrize("kind", LOG_KINDS[:2])
def test_neighbourhood_matches_reference(kind):
    case = generate_case(0, kind)
    for user, topic, time in case.queries[:40].itertuples(index=False):
        (now,) = encode_times([time])
        neighbours, active = (
            case.reference.find_neighbours(user, now, 4),
            case.reference.find_active_neighbours(user, topic, now, 4, 12),
        )
        graph = uptake.neighbourhood(case.log, user, time, topic, 4, 12)
        expected = case.reference.build_graph({user, *neighbours, *active}, now, 4)
        assert (set(graph), set(graph.edges)) == (set(expected), set(expected.edges))
        assert {node for node, is_neighbour in graph.nodes(data="neighbour") if is_neighbour} == neighbours
        assert {node: data["adopted"].value // 1000 for node, data in graph.nodes.items() if data["active"]} == active


def test_neighbourhood_normalizes_ids():
    rows = [("bob", "7", "old", to_timestamp(0)), ("7", None, "12", to_timestamp(1))]
    log = uptake.read_log(pd.DataFrame(rows, columns=["user", "source", "topic", "time"]))
    graph = uptake.neighbourhood(log, " bob ", to_timestamp(2), topic=12.0)
    assert graph.graph["centre"] == "bob"
    assert dict(graph.nodes(data="active")) == {"7": True, "bob": False}


@pytest.mark.parametrize("topic", [None, "unknown"])
def test_neighbourhood_without_topic_has_no_active_node(topic):
    graph = uptake.neighbourhood(generate_case(0).log, "u1", to_timestamp(30), topic)
    assert len(graph) > 1
    assert not any(is_active for _, is_active in graph.nodes(data="active"))


def test_unknown_user_raises():
    with pytest.raises(uptake.UptakeError, match="no user 'nobody'"):
        uptake.neighbourhood(generate_case(0).log, "nobody", to_timestamp(1))
