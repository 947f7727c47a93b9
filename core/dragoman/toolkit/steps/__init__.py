"""Rules that targets have on order, ids and names. An adapter lists those it needs in `steps`.

Each function here makes a step: a function from a conversation and a `WriteContext` to a
conversation. A step reports a broken rule with `context.fault`, and mends it only if told to.
List them in the order in which they are exported here.
"""

from ._choice import choice_among_tools
from ._content import drop_blank, drop_emptied, drop_unheld, move_result_media, true_media_types
from ._edit import tolerated
from ._ids import call_ids
from ._names import speaker_names, tool_names
from ._replies import reply_after_results
from ._results import pair_results
from ._schemas import object_properties, property_keys, root_unions, strict_schemas
from ._server_calls import server_calls
from ._turns import alternate, hoist_system, known_roles, one_call_a_turn, user_first, user_last

__all__ = [  # noqa: RUF022
    "true_media_types",
    "known_roles",
    "hoist_system",
    "server_calls",
    "drop_emptied",
    "pair_results",
    "move_result_media",
    "drop_unheld",
    "drop_blank",
    "one_call_a_turn",
    "alternate",
    "reply_after_results",
    "user_first",
    "user_last",
    "call_ids",
    "property_keys",
    "root_unions",
    "object_properties",
    "strict_schemas",
    "choice_among_tools",
    "tool_names",
    "speaker_names",
    "tolerated",
]
