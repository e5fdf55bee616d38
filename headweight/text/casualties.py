"""Parses who a folded text says died, was injured or is missing: 男性が死亡し、3人がけが, or 死者は5人."""

import re

import msgspec

from headweight.text.quantities import NumericMention

_OUTCOME_WORDS = {
    "casualty": "死傷",
    "dead": "死亡|亡くな|死者|犠牲|遺体|死去|死ん|[焼水凍圧溺]死|死な|殺[害さ]|[射刺絞]殺",
    "cardiac_arrest": "心肺停止",
    "critical": "重体|意識不明|危篤",
    "injured": "重軽傷|けが|ケガ|怪我|負傷|やけど",
    "serious": "重傷|大けが|大ケガ|大怪我|重いけが|重症",
    "minor": "軽傷|軽いけが|軽症",
    "missing": "(?<!原因)(?<!身元)不明|行方が[わ分]か|連絡が[と取]れ",
    "infected": "患者|感染(?!症)|陽性",
    "rescued": "救助|救出|搬送|運ばれ|避難|無事",
}
_INJURIES = {"critical", "serious", "minor"}
_PERSON = "[男女][性児子]|少[年女]|[父母]親|[長次][男女]|(?<![一-鿿])[夫妻男女父母兄弟姉妹娘](?![一-鿿]{3})(?![人婦子])"
_TOKENS = _OUTCOME_WORDS | {"person": _PERSON, "count": "[人名]", "stop": "うち|[。 \n]"}
# The lookahead lists the tokens' characters, so that `re` tries the alternatives at few positions.
_TOKEN = re.compile(
    f"(?=[{re.sub('[!-~]', '', ''.join(_TOKENS.values()))}])"
    f"(?:{'|'.join(f'(?P<{name}>{words})' for name, words in _TOKENS.items())})"
)
# An outcome that names a group of people precedes their number: 死者は5人, 死亡したのは男性.
_NOMINAL = re.compile("(?<=者)|者|人|[ぁ-ん]{0,6}(?:の[はが]|人[はがの])")
_ABSENT = re.compile("(?:者|人)?[はがもの]?(?:な[いくかし]|無[いし]|いな|いませ|ありませ|ゼロ)")
OUTCOME_PATTERN = re.compile("|".join(_OUTCOME_WORDS.values()))


class Group(msgspec.Struct):
    """People who are mentioned together, and what happened to them. Either part may be empty."""

    counts: list[NumericMention] = []
    persons: list[re.Match[str]] = []
    outcomes: list[re.Match[str]] = []  # `lastgroup` is the type of outcome

    @property
    def size(self) -> float:
        return sum(count.amount.value for count in self.counts) or len({person[0][0] for person in self.persons})

    def has_outcome(self, outcome: str) -> bool:
        """Return whether one of the outcomes is `outcome`, or is a more or less specific word for it."""
        for match in self.outcomes:
            pair = {outcome, match.lastgroup}
            if len(pair) == 1 or "casualty" in pair or ("injured" in pair and pair & _INJURIES):
                return True
        return False


def parse_casualties(text: str, mentions: list[NumericMention]) -> list[Group]:
    """Split `text`, whose numbers are `mentions`, into groups of people with their outcomes."""
    counts = {mention.span[1]: mention for mention in mentions if mention.amount.unit in ("人", "名")}
    groups = [Group()]
    is_labelled = False  # whether the last group's outcome came before its people
    last_end = 0
    for token in _TOKEN.finditer(text):
        group, name = groups[-1], token.lastgroup
        has_people = bool(group.counts or group.persons)
        if name == "stop":
            if token[0] != " " or has_people:
                groups.append(Group())
                is_labelled = False
        elif name == "person" or (name == "count" and token.end() in counts):
            if group.outcomes and not is_labelled:
                groups.append(group := Group())
            if name == "person":
                group.persons.append(token)
            else:
                group.counts.append(counts[token.end()])
            last_end = token.end()
        elif name != "count" and not _ABSENT.match(text, token.end()):
            follows_people = has_people and text[last_end : token.start()] in ("", "の") and not is_labelled
            is_label = _NOMINAL.match(text, token.end()) or text[token.end() : token.end() + 1].isdigit()
            if is_label and not follows_people and (has_people or not is_labelled):  # 死者・不明者 is one label.
                groups.append(group := Group())
                is_labelled = True
            elif is_labelled and has_people:
                is_labelled = False
            group.outcomes.append(token)
    return [group for group in groups if group.counts or group.persons or group.outcomes]
