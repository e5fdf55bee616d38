"""The rules that keep a line faithful: which phrases cannot be deleted, and after which clauses a line can end."""

import re

from headweight.summaries.compression.dependencies import list_ancestors
from headweight.summaries.compression.endings import Rewrite, rewrite_clause_end, rewrite_final
from headweight.summaries.compression.phrases import Phrase, is_inflected

_SUBJECT = re.compile("(?:など|ら|たち|[^ぁ-ん]*の[^ぁ-ん]*)?[はが]")
_ARGUMENT = re.compile("(?:を|と|とも|とは|か|よう|ように|方向で|について|及び|および|並びに|[にと]なる)$")
_CONDITION = re.compile(
    "(?:場合(?:に?は|でも|に)?|ならば?|[ただ]ら|限り|[てで]も|ば|によ(?:ると|りますと)|とどまらず)$"
)
_QUANTIFIER = re.compile(
    "ほとんど|一部|少なくとも|最大|最高で|最低|平均|多くの|大半|すべて|全て|いずれ|ほぼ|およそ|早ければ|原則|事実上|当面|一時|[だの][けみ]|しか"
    "|それぞれ|[あ当]たり|以[外上下内降]|未満|除[きいく]|限[りっ定]|元の|偽|うそ|疑いで|容疑で|当初|暫定"
)
_SUPERLATIVE = re.compile("初(?![日期旬回])|最[もも大高多低少小悪年長速古]|唯一|一番|ぶり|以来|連続|[0-9]位|首位")
_SCOPE_PARTICLE = re.compile("(?:では?|としては?|の|から|以降|以来)$")
_COMPARISON = re.compile("(?:より|比べて?|比で?|[0-9][^ぁ-ん]*に対して?|のうち)$")
_RANGE_START = re.compile("から$")
# A noun that has no meaning without the modifier before it.
_RELATIONAL_NOUN = re.compile(
    "(?:際|結果|上|後|あと|前|中|間|時|とき|直[後前]|末|形|点|件|理由|目的|疑い|容疑|罪|方|ほう|側|以[降来]|影響|うち|一つ|1つ|方針|予定|見込み|見通し"
    "|可能性|恐れ|おそれ|模様|意向|考え|構え|見方|狙い|方向|必要|姿勢|動き|状態|状況|問題|事件|事故|内容|様子|声|原因|対象|判決|判断|見解|認識"
    "|計画|決定|命令|訴え|訴訟|裁判|時点|段階|程度|一環|一方|途中|最中|場所|部分|人|措置|制度|仕組み|機能|サービス|法案|案|効果|責任|事態|ケース|号|理由|最後|記録|疑惑|関係|対応|提案|発言)(?:など)?"
)
_HEDGE = re.compile(
    "疑い|容疑|疑惑|方針|予定|見込|見通し|可能性|恐れ|おそれ|模様|もよう|意向|考え|構え|公算|見方|狙い|はず|らしい|そうだ|そうです|かも|だろう|でしょう"
    "|べき|つもり|予[想測]|推[定測]|噂|うわさ|方向|検討|計画|報道|問われ|起訴|と[み見]ら?[れて]|とされ|とのこと|と思|と[言い]われ|ようだ|ようです|とし(?:て[いお]|た|ま)"
)
_NEGATION = re.compile("な[いく]|なかっ|ず|ません|否定")
_DETERMINERS = ("この", "その", "同じ", "新しい", "新たな", "別の", "ほかの", "他の", "これらの", "そんな", "こうした")
_LIGHT_VERB = re.compile("行[わいうっ]|開かれ")
# These have the form of a continuative verb, but are particles.
_VERBAL_PARTICLE = re.compile(
    "(?:に(?:[対関際反]し|つき|より|加え|比べ|伴い|基づき|先立ち|あたり|向け|合わせ|応じ|わたり)|を(?:巡り|めぐり|含め|除き|通じ|受け)|いい)$"
)
_DATE = re.compile("[年月日時分頃]|ごろ")
_MIN_CLAUSE_PROBABILITY = 0.6


def is_subject(phrase: Phrase) -> bool:
    """Return whether `phrase` is marked as a subject or as a topic."""
    return bool(_SUBJECT.fullmatch(phrase.tail)) or phrase.text.endswith(("ことが", "のは", "のが", "ことは"))


def is_clause(phrase: Phrase) -> bool:
    """Return whether `phrase` ends a clause that is coordinated with a later one."""
    last = phrase.words[-1]
    if is_inflected(last):
        return last.form.startswith("連用形") and last.surface != "に" and (phrase.has_comma or last.major == "動詞")
    return last.minor == "接続助詞" and phrase.tail[:1] not in "にをと" if phrase.tail else _is_verbal_noun(phrase)


def list_roots(phrases: list[Phrase]) -> dict[int, Rewrite]:
    """Return the phrases on which a line can end, each with the rewrite that ends it."""
    final = rewrite_final(phrases[-1])
    # 少女は「…」 is the first half of a sentence that was split after its quotation.
    if final is None or (phrases[-1].text.startswith("「") and phrases[-1].text.endswith("」")):
        return {}
    roots = {len(phrases) - 1: final}
    for index, phrase in enumerate(phrases[:-1]):
        if phrase.has_comma and (rewrite := rewrite_clause_end(phrase, phrases[-1])) and _is_asserted(phrases, index):
            roots[index] = rewrite
    return roots


def compute_parents(phrases: list[Phrase], root: int) -> list[int]:
    """Return the parent of each phrase before `root`, in a line that ends on `root`.

    A topic is moved under the clause that it is the subject of, so that it is not left with another's predicate.
    A source, such as 原告によると, is moved under `root`, so that it cannot be deleted with a clause.
    An object that the parser attached to a noun is moved up to the nearest verb.
    """
    parents = [min(phrase.parent, root) for phrase in phrases[:root]]
    for index, parent in enumerate(parents):
        if phrases[index].text.endswith(("によると", "によれば", "によりますと")):
            parents[index] = root
        elif _is_range_start(phrases[index], phrases[index + 1]):
            parents[index] = index + 1
        elif phrases[index].tail == "を":
            while parents[index] < root and not _can_take_object(phrases[parents[index]]):
                parents[index] = parents[parents[index]]
        elif is_subject(phrases[index]):
            siblings = [i for i in range(index + 1, parent) if parents[i] == parent]
            clauses = [i for i in siblings if is_clause(phrases[i])]
            if clauses and (
                _is_passive(phrases[parent]) or any(is_subject(phrases[i]) for i in siblings if i > clauses[0])
            ):
                parents[index] = clauses[0]
    return parents


def is_required(phrases: list[Phrase], parents: list[int], index: int) -> bool:
    """Return whether the phrase `index` must be kept whenever its parent is."""
    child, parent = phrases[index], phrases[parents[index]]
    siblings = [phrases[i] for i in range(len(parents)) if parents[i] == parents[index]]
    if is_subject(child) or _ARGUMENT.search(child.text) or _CONDITION.search(child.text):
        return True
    is_adjacent = index + 1 == parents[index]
    if child.text in _DETERMINERS or (is_adjacent and _is_complement(child, parent)):
        return True
    if is_clause(child):
        # Its subject may also be the subject of the next predicate.
        following = next((p for p in phrases[index + 1 :] if p.is_predicate or is_subject(p)), parent)
        shares_subject = not any(map(is_subject, siblings)) or _is_relative_clause(following)
        return shares_subject and any(is_subject(phrases[i]) for i in range(index) if parents[i] == index)
    # In AとBのC, the parser often attaches A to B although it is coordinated with C.
    if child.tail == "の" and any(parents[i] == index and phrases[i].tail == "と" for i in range(index)):
        return True
    if is_adjacent and _RELATIONAL_NOUN.fullmatch(parent.text.removesuffix(parent.tail)):
        return True
    if parent.is_predicate and child.tail == "に" and child.head.major != "形状詞" and not _DATE.search(child.text):
        return True  # An indirect object.
    if _QUANTIFIER.search(child.text) or _COMPARISON.search(child.text):
        return True
    if _SCOPE_PARTICLE.search(child.text) and any(
        _SUPERLATIVE.search(p.text) for p in (parent, *siblings) if p is not child
    ):
        return True
    if _RANGE_START.search(child.text):
        return not parent.is_predicate or any(re.search("まで|かけて", p.text) for p in siblings)
    is_list_item = (
        child.tail in ("や", "") and child.head.major in ("名詞", "接尾辞", "補助記号") and not parent.is_predicate
    )
    return is_list_item and "など" not in parent.tail and child.head.detail not in ("副詞可能", "助数詞可能")


def loses_scope(phrases: list[Phrase], kept: list[int]) -> bool:
    """Return whether the `kept` phrases generalize a statement that the sentence limits to a named location."""

    def has_location(indices: list[int]) -> bool:
        return any(word.detail == "地名" for i in indices for word in phrases[i].words)

    general = [i for i in kept if re.search("ほとんど|すべて|全て|多く|大半|全[員社戸域]|[初最]", phrases[i].text)]
    return bool(general) and not has_location(kept) and has_location(list(range(general[0])))


def loses_conjunct(phrases: list[Phrase], parents: list[int], kept: list[int]) -> bool:
    """Return whether a `kept` noun with と is coordinated with another noun, and the phrase after it is deleted."""
    return any(
        phrases[i].tail == "と" and not phrases[parents[i]].is_predicate and i + 1 not in kept for i in kept[:-1]
    )


def _is_asserted(phrases: list[Phrase], index: int) -> bool:
    """Return whether the clause that ends at `index` is outside the scope of every later hedge, negation and quote."""
    phrase, rest = phrases[index], phrases[index + 1 :]
    if _VERBAL_PARTICLE.search(phrase.text):
        return False
    ancestors = list_ancestors(phrases, index)[1:-1]
    on_main_path = sum(
        probability
        for parent, probability in phrase.parent_probabilities.items()
        if parent == len(phrases) - 1 or is_clause(phrases[parent])
    )
    if on_main_path < _MIN_CLAUSE_PROBABILITY or not all(is_clause(phrases[i]) for i in ancestors):
        return False
    if not phrase.is_predicate and (_is_passive(rest[-1]) or not phrases[index - 1].text.endswith(("を", "に", "が"))):
        return False  # A verbal noun has no voice, so the subject of a passive may not be its subject.
    if phrase.tail == "で" and not (_has_number(phrase) or is_subject(phrases[index - 1])):
        return False  # It may be the case particle, as in 疑いで.
    has_outer_topic = any(earlier.tail.endswith("は") and earlier.parent > index for earlier in phrases[:index])
    if has_outer_topic and phrase.text.endswith(("ため", "ことから")):
        return False  # The topic belongs to the consequence, not to the cause.
    # Nothing after a new topic reaches back over it.
    topic = next((i for i, later in enumerate(rest) if is_subject(later) and later.tail.endswith("は")), len(rest))
    has_topic_before = any(earlier.tail.endswith("は") for earlier in phrases[:index])
    if any(_HEDGE.search(later.text) for later in rest) and (topic == len(rest) or not has_topic_before):
        return bool(re.search("[てで](?:おり|いて)$", phrase.text)) and not _HEDGE.search(rest[-1].text)
    has_new_subject = False
    for later in rest[:topic]:
        has_new_subject |= is_subject(later)
        if later.is_predicate and later is not rest[-1] and not is_clause(later):
            is_reported = later.words[-1].major == "助詞" and later.tail[:1] not in "にをと"
            is_relative = (
                is_inflected(later.words[-1]) and later.head.major != "形状詞" and later.head.major != "形容詞"
            )
            if is_reported or (is_relative and (has_topic_before or not has_new_subject)):
                return False
    return not any(_NEGATION.search(later.tail) for later in rest[:topic]) or has_new_subject


def _is_complement(child: Phrase, parent: Phrase) -> bool:
    """Return whether `child`, which directly precedes the verb `parent`, completes its meaning."""
    if _LIGHT_VERB.match(parent.text):
        return True
    if not (parent.is_predicate or _is_verbal_noun(parent)) or child.has_comma:
        return False
    if _is_relative_clause(parent) or not parent.is_predicate:
        return True
    return child.text.endswith(("に", "まで", "へ", "て")) and not _DATE.search(child.text)


def _is_relative_clause(phrase: Phrase) -> bool:
    return phrase.parent >= 0 and phrase.words[-1].form.startswith(("連体形", "終止形"))


def _is_range_start(phrase: Phrase, following: Phrase) -> bool:
    return (
        phrase.tail == "から"
        and _has_number(phrase)
        and following.words[0].minor == "数詞"
        and not following.is_predicate
    )


def _can_take_object(phrase: Phrase) -> bool:
    return phrase.is_predicate or _is_verbal_noun(phrase) or phrase.tail.startswith(("に", "と"))


def _is_verbal_noun(phrase: Phrase) -> bool:
    return phrase.has_comma and phrase.head.detail == "サ変可能"


def _is_passive(phrase: Phrase) -> bool:
    return any(word.conjugation == "助動詞-レル" for word in phrase.words)


def _has_number(phrase: Phrase) -> bool:
    return any(word.minor == "数詞" for word in phrase.words)
