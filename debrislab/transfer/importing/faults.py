"""Labels that fail for one cause get one message."""

from collections import defaultdict

from consensus.errors import DebrislabError

MOST_APART = 3
MOST_NAMED = 5


class CommonFault(DebrislabError):
    """One whose message has details of its label. Those with the same `remedy` have the same cause."""

    def __init__(self, details: str, remedy: str) -> None:
        super().__init__(f"{details} {remedy}")
        self.remedy = remedy


class Faults:
    def __init__(self) -> None:
        self._by_cause: dict[str, dict[str, str]] = defaultdict(dict)

    def add(self, source: str, error: DebrislabError) -> None:
        self._by_cause[error.remedy if isinstance(error, CommonFault) else str(error)][source] = str(error)

    def messages(self) -> list[str]:
        messages = []
        for errors in self._by_cause.values():
            each = [f"{source}: {error}" for source, error in errors.items()]
            if len(each) > MOST_APART:
                others = "; ".join(list(errors)[1:MOST_NAMED]) + (" and more" if each[MOST_NAMED:] else "")
                each = [f"Left out {len(each):,} labels for one cause. {each[0]} The others are {others}."]
            messages += each
        return messages
