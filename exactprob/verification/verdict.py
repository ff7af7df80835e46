"""What a second route has to say about an answer."""

from typing import Literal, NamedTuple


class NoRouteError(Exception):
    """This route cannot answer the question. The message says why."""


class Verification(NamedTuple):
    """`route` and `agrees` are None if there is no second route, and `detail` then says why."""

    route: Literal["enumeration", "simulation"] | None
    agrees: bool | None
    detail: str

    def __bool__(self) -> bool:
        return bool(self.agrees)

    def __str__(self) -> str:
        if self.route is None:
            return f"not verified, for lack of a second route: {self.detail}"
        return f"{self.route} {'agrees' if self.agrees else 'DISAGREES'} ({self.detail})"


OUT_OF_TIME = Verification(None, None, "none ends within the time limit")
