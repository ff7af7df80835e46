"""The jobs that answer a draft's questions."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path

from exactprob.algebra.conditions import Condition
from exactprob.api import handouts, pictures
from exactprob.api.answer import Answer
from exactprob.api.sources import Posed, Source
from exactprob.api.teaching import marked
from exactprob.display import markup
from exactprob.display.answers import document
from exactprob.display.document import Line
from exactprob.language.tokens import quoted
from exactprob.language.vocabulary import names_in
from exactprob.web import sliders
from exactprob.web.draft import Draft, Message
from exactprob.web.evidence import is_network


def answers(draft: Draft, wanted: Mapping[str, Mapping[str, str]]) -> Iterator[Message]:
    """The outline, each answer, and then each scenario's sliders, at any values in `wanted`."""
    questions = draft.questions()
    models = draft.models(questions)
    yield {
        "kind": "outline",
        "questions": list(map(heading, questions)),
        "names": {n: kind for model in models.values() for n, kind in names_in(model).items()},
    }
    symbols = {s: list(model.symbols) if is_network(model) else [] for s, model in models.items()}
    needs: dict[str, list[Condition]] = {scenario: [] for scenario in models}
    tasks = {index: partial(_answer, draft, posed) for index, posed in enumerate(questions)}
    for message in draft.each("answer", tasks):
        scenario = questions[message["index"]].scenario
        symbols[scenario] += message.get("symbols", ())
        needs[scenario] += message.pop("needs", ())
        yield message
    for scenario, model in models.items():
        with draft.reading():
            found = sliders.panel(
                model, symbols[scenario], needs[scenario], wanted.get(scenario, {})
            )
        yield {"kind": "sliders", "scenario": scenario, "sliders": found}


def heading(posed: Posed) -> Message:
    statement = posed.statement
    return {"text": statement.text, "scenario": posed.scenario, "line": statement.place.line}


def answered(draft: Draft, posed: Posed, values: Mapping[str, str]) -> Answer:
    answer = posed.answer(draft.settings.seconds, sliders.values_of(values))
    if answer.error:
        raise answer.error
    return answer


def typeset(draft: Draft, answer: Answer) -> Message:
    if answer.error:
        return draft.fault(answer.error)
    return {"html": markup.html(document(answer.question, answer.result, draft.settings.style))}


def _answer(draft: Draft, posed: Posed) -> Message:
    answer = posed.answer(draft.settings.seconds)
    message = typeset(draft, answer) | {"symbols": sliders.movable(posed, answer.result)}
    if message["symbols"]:
        message["needs"] = sliders.needs(answer.result)
    if posed.statement.recorded and not answer.error:
        right, slip = marked(posed.statement.recorded, answer.result)
        message["mark"] = {"right": right, "slip": slip, "attempt": posed.statement.recorded_text}
    return message


def at_sliders(
    draft: Draft, panels: Mapping[str, Sequence[Message]], symbols: Sequence[Sequence[str]]
) -> Iterator[Message]:
    """The values that each scenario's sliders settle at, and then the answers that have `symbols`."""
    questions = draft.questions()
    models = draft.models(questions)
    with draft.reading():
        values = {s: sliders.settled(panel, models[s].domain) for s, panel in panels.items()}
    yield {"kind": "settled", "values": values}

    def answer(posed: Posed, names: Sequence[str]) -> Message:
        fixed = {name: values[posed.scenario][name] for name in names}
        return typeset(draft, sliders.answer_at(posed, fixed))

    tasks = {i: partial(answer, questions[i], names) for i, names in enumerate(symbols) if names}
    yield from draft.each("instance", tasks)


def working(draft: Draft, index: int) -> Iterator[Message]:
    posed = draft.questions()[index]
    yield from draft.each(
        "working", {index: lambda: {"html": steps(draft, answered(draft, posed, {}))}}
    )


def steps(draft: Draft, answer: Answer) -> str:
    return markup.html(answer.steps.blocks(draft.settings.style._replace(steps=True)))


def solution(draft: Draft, posed: Posed) -> Message:
    """An answer with its working and its chart."""
    answer = answered(draft, posed, {})
    chart = pictures.answer_html(answer.question, answer.result)
    return {"html": typeset(draft, answer)["html"] + steps(draft, answer) + chart}


def handout(draft: Draft, solved: bool) -> Iterator[Message]:
    questions, exercise = draft.questions(), handouts.exercise_of(draft.source())
    if not solved:
        sheet = markup.html(handouts.sheet(exercise, questions))
        yield {"kind": "handout", "html": markup.page(exercise.title, sheet)}
        return
    parts, scenario = [markup.html(handouts.before_answers(exercise))], ""
    tasks = {index: partial(solution, draft, posed) for index, posed in enumerate(questions)}
    for posed, message in zip(questions, draft.each("solution", tasks), strict=True):
        if posed.scenario != scenario:
            scenario = posed.scenario
            parts.append(markup.html([Line([f"[{scenario or 'no scenario'}]"], "answer")]))
        if error := message.get("error"):
            refusal = Line([posed.statement.text, ": ", error["message"]], "answer")
            parts.append(markup.html([refusal]) + error["html"])
        else:
            parts.append(message["html"])
        yield {"kind": "progress"}  # each question has the time limit to itself
    parts.append(markup.html(handouts.after_answers(exercise)))
    yield {"kind": "handout", "html": markup.page(exercise.title, "\n".join(parts))}


def opening(draft: Draft, file: str) -> Iterator[Message]:
    """A file as a program for the editor: its own text, or lines that use it and ask what it asks."""
    workspace = draft.workspace
    is_program = file.lower().endswith(".prob")
    with draft.reading():
        source = None if is_program else Source.read(file, workspace.encoding, workspace.locate)
    if source is None or source.format == "prob":
        text, version = workspace.read(file)
        yield {"kind": "opened", "name": file, "text": text, "version": version}
        return
    text, name = f"use {quoted(file)}\n\n", Path(file).name.partition(".")[0] + ".prob"
    if source.is_program:
        with draft.reading():
            text += "".join(f"{posed.statement.text}?\n" for posed in source.questions())
    else:
        text += "# Click a state in the diagram to observe it, or ask a question here.\n"
    yield {"kind": "opened", "name": name, "text": text, "version": None}
