"""Whether a run looks for near copies, and what it does with them."""

from dataclasses import dataclass

from indexer.common.settings import setting


@dataclass(frozen=True, kw_only=True)
class DuplicateOptions:
    SECTION = "Documents"

    near_duplicates: bool = setting(
        False, "", "Give near copies the same duplicate_group, across all inputs.", shapes=True
    )
    drop_near_duplicates: bool = setting(
        False, "", "As `near_duplicates`, and keep only one page of each group.", shapes=True
    )

    @property
    def groups_duplicates(self) -> bool:
        return self.near_duplicates or self.drop_near_duplicates
