"""The claim guard's recall and false alarms on claims.json. See docs/topics/benchmarks.md."""

import argparse
import json
from pathlib import Path

from meantime.language import Action
from meantime.language.claims import find
from meantime.language.values.grounds import Grounds


def is_flagged(utterance, actions):
    if "sources" not in utterance:
        return bool(find(utterance["text"], actions[utterance["agent"]]))
    grounds = Grounds()
    for source in utterance["sources"]:
        grounds.add(source)
    return bool(grounds.ungrounded(utterance["text"]))


def share(utterances):
    flagged = sum(utterance["flagged"] for utterance in utterances)
    return f"{flagged} of {len(utterances)} ({flagged / len(utterances):.1%})"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mistakes", action="store_true", help="List each miss and false alarm.")
    options = parser.parse_args()
    labelled = json.loads(Path(__file__).with_name("claims.json").read_text(encoding="utf-8"))
    actions = {
        agent: [Action(tool["tool"], tool["description"]) for tool in tools]
        for agent, tools in labelled["agents"].items()
    }
    judged = [each | {"flagged": is_flagged(each, actions)} for each in labelled["utterances"]]
    groups = {
        "Completion claims": [each for each in judged if "sources" not in each],
        "Ungrounded figures": [each for each in judged if "sources" in each],
        "All": judged,
    }
    print("| | Recall | False alarms |\n|---|---|---|")
    for name, group in groups.items():
        claims, others = ([each for each in group if each["claim"] is is_] for is_ in (True, False))
        print(f"| {name} | {share(claims)} | {share(others)} |")
    for each in judged if options.mistakes else ():
        if each["flagged"] != each["claim"]:
            print("Missed:" if each["claim"] else "False alarm:", each["text"])


if __name__ == "__main__":
    main()
