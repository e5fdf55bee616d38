"""Fictional, model-written stories in pairs that follow one template."""

import pytest


def make_earthquake_story(name, region, city, month, day, size, depth, hurt, line):
    date = f"2025-{month:02}"
    return [
        (f"{name}-1", f"{date}-{day:02}", f"{region}で地震　{city}で震度5強",
         f"{day}日午前、{region}を震源とする地震があり、{city}で震度5強を観測した。気象庁によると、震源の深さは{depth}キロ、"
         f"地震の規模はマグニチュード{size}と推定される。津波の心配はない。{line}は運転を見合わせた。気象庁は余震に注意を呼びかけている。"),
        (f"{name}-2", f"{date}-{day + 1:02}", f"{region}の地震、{city}で{hurt}人けが",
         f"{region}で{day}日に起きたマグニチュード{size}の地震で、{city}では{hurt}人がけがをしたことが分かった。"
         f"住宅の被害も確認され、市は避難所を開いた。{line}は運休が続く。気象庁は余震に注意を呼びかけている。"),
        (f"{name}-3", f"{date}-{day + 6:02}", f"{line}が運転再開　{region}の地震",
         f"{region}の地震で不通になっていた{line}が{day + 6}日、運転を再開した。"
         f"震度5強を観測した{city}では線路の点検が続いていた。駅では通勤客が再開を喜んだ。"),
    ]  # fmt: skip


def make_earnings_story(name, firm, product, day, profit, rise):
    return [
        (f"{name}-1", f"2025-05-{day:02}", f"{firm}、営業利益{rise}％増　{product}が好調",
         f"{firm}が{day}日発表した3月期の連結決算は、営業利益が前期比{rise}％増の{profit}億円だった。{product}の販売が好調で、"
         f"円安も利益を押し上げた。{firm}は今期も増収増益を見込み、配当を増やす。"),
        (f"{name}-2", f"2025-05-{day + 1:02}", f"{firm}株が急伸　好決算を受け",
         f"東京株式市場で{firm}の株価が急伸した。前日に発表した決算で、営業利益が{profit}億円に増えたことが好感された。"
         f"市場では{product}の販売がさらに伸びるとの見方が出ている。"),
    ]  # fmt: skip


@pytest.fixture(scope="session")
def look_alikes():
    """Two earthquakes a week apart, and two firms' results of one week."""
    rows = [
        *make_earthquake_story("north", "青森県沖", "八戸市", 3, 4, 6.1, 40, 12, "八戸線"),
        *make_earthquake_story("south", "熊本県南部", "人吉市", 3, 11, 5.4, 10, 7, "肥薩線"),
        *make_earnings_story("motors", "ハヤカゼモーター", "軽自動車", 12, 830, 14),
        *make_earnings_story("foods", "コトブキフーズ", "冷凍食品", 13, 215, 22),
    ]
    return [dict(zip(("id", "published", "headline", "body"), row, strict=True)) for row in rows]
