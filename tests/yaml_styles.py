"""Random YAML in the styles that people write, and random edits, with what each must mean."""

import copy
import json

from postrender.yamltext import Number, Place

KEYS = ["a", "b", "name", "spec", "x.io/y", "né", "limits", "k-1"]
SCALARS = {
    "web": "web",
    "50m": "50m",
    '"1e3"': "1e3",
    "'08'": "08",
    '"a # b"': "a # b",
    "'it''s'": "it's",
    "héllo 😀": "héllo 😀",
    "0440": Number("0440"),
    "yes": True,
    "null": None,
    "!!str 5": "5",
}
BLOCK_SCALARS = {
    "|": "one\n# two\n",
    "|-": "one\n# two",
    "|+": "one\n# two\n\n",
    ">": "one # two\n",
}
NEW_VALUES = ["plain", "a,b", "true", "1", "", "x: y\n# z", "é\u2028", {}, [], None, False]
NEW_VALUES += [{"n": {"m": "1"}}, [{"p": "q", "r": ["s"]}, "t"]]


class Author:
    """Writes a document, and knows its data without any parser."""

    def __init__(self, random):
        self.random = random
        self.step = random.choice([1, 2, 2, 3, 4])
        self.anchors = {}
        self.comments = 0

    def chance(self, probability):
        return self.random.random() < probability

    def comment(self):
        self.comments += 1
        return f"# note {self.comments}."

    def remark(self):
        return "  " + self.comment() if self.chance(0.2) else self.random.choice(["", "", "", " "])

    def document(self):
        lines, data = self.mapping(self.random.choice([0, 0, 0, 2]), 0)
        text = "\n".join(lines) + "\n"
        if self.chance(0.2) and not text.rstrip("\n").endswith("# two"):
            text = text[:-1]
        return text.replace("\n", "\r\n") if self.chance(0.2) else text, data

    def mapping(self, column, depth):
        lines, data, margin = [], {}, " " * column
        mergeable = [name for name, value in self.anchors.items() if isinstance(value, dict)]
        if mergeable and self.chance(0.3):
            name = self.random.choice(mergeable)
            lines.append(f"{margin}<<: *{name}")
            data.update(self.anchors[name])
        for key in self.random.choices(KEYS, k=self.random.randint(1, 4)):
            if lines and self.chance(0.15) and not lines[-1].endswith("# two") and lines[-1]:
                lines.append(self.random.choice(["", margin + self.comment(), self.comment()]))
            spelled = f'"{key}"' if self.chance(0.1) else key
            value_lines, data[key] = self.value(f"{margin}{spelled}:", column, depth)
            lines += value_lines
        return lines, data

    def sequence(self, column, depth):
        lines, data = [], []
        for _ in range(self.random.randint(1, 3)):
            if self.chance(0.6):
                inner = column + self.random.choice([2, 2, 4])
                item_lines, item = self.mapping(inner, depth + 1)
                item_lines[0] = (" " * column + "-").ljust(inner) + item_lines[0][inner:]
            else:
                item_lines, item = self.value(" " * column + "-", column, depth + 1)
            lines += item_lines
            data.append(item)
        return lines, data

    def value(self, head, column, depth):
        if self.anchors and self.chance(0.15):
            name = self.random.choice(list(self.anchors))
            return [f"{head} *{name}{self.remark()}"], self.anchors[name]
        anchor = self.random.choice("pqr") if self.chance(0.15) else None
        if anchor:
            head += f" &{anchor}"
            self.anchors.pop(anchor, None)
        lines, data = self.unnamed(head, column, depth)
        if anchor:
            self.anchors.setdefault(anchor, data)
        return lines, data

    def unnamed(self, head, column, depth):
        style = self.random.choice("sssnbffmmmml" if depth < 3 else "sssnbf")
        if style == "n":
            return [head + self.remark()], None
        if style == "b":
            header, text = self.random.choice(list(BLOCK_SCALARS.items()))
            margin = " " * (column + self.step)
            body = [margin + "one", margin + "# two", *[""] * (header == "|+")]
            return [f"{head} {header}{self.remark()}", *body], text
        if style in "sf":
            text, data = self.flow(column + 2, 0 if style == "f" else 2)
            return f"{head} {text}{self.remark()}".split("\n"), data
        if style == "m":
            lines, data = self.mapping(column + self.step, depth + 1)
        else:
            flush = head.lstrip()[0] != "-" and self.chance(0.5)
            lines, data = self.sequence(column + (0 if flush else self.step), depth)
        return [head + self.remark(), *lines], data

    def flow(self, column, depth):
        if depth >= 2 or (depth and self.chance(0.6)):
            return self.random.choice(list(SCALARS.items()))
        keys = self.random.sample(KEYS, self.random.randint(0, 3))
        values = [self.flow(column + 2, depth + 1) for _ in keys]
        if self.chance(0.7):
            opening, closing = "{}"
            parts = [f"{key}: {text}" for key, (text, _) in zip(keys, values, strict=True)]
            data = {key: value for key, (_, value) in zip(keys, values, strict=True)}
        else:
            opening, closing = "[]"
            parts, data = [text for text, _ in values], [value for _, value in values]
        if not parts or self.chance(0.7):
            return opening + ", ".join(parts) + closing, data
        commas = [","] * (len(parts) - 1) + [self.random.choice(["", ","])]
        margin = "\n" + " " * column
        body = "".join(margin + p + c + self.remark() for p, c in zip(parts, commas, strict=True))
        return opening + body + margin + closing, data


def as_json(random, data):
    """The same shape as JSON text, and its data."""
    indent = random.choice([None, 2, 4, "\t"])
    text = json.dumps(data, indent=indent, default=lambda number: number.text, ensure_ascii=False)
    return text + random.choice(["", "\n"]), json.loads(text)


def unshared(data):
    if isinstance(data, dict):
        return {key: unshared(value) for key, value in data.items()}
    return [unshared(item) for item in data] if isinstance(data, list) else data


def paths(data, path=()):
    yield path, data
    if isinstance(data, (dict, list)):
        for key in data if isinstance(data, dict) else range(len(data)):
            yield from paths(data[key], (*path, key))


def edit(random, document, model):
    """Make one random edit in the document and in its plain model. Returns the paths touched."""
    mappings = [(path, value) for path, value in paths(model) if isinstance(value, dict)]
    path, mapping = random.choice(mappings)
    action = random.choice(["set", "set", "append", "remove", "move", "move"])
    lists = [(path, value) for path, value in paths(model) if isinstance(value, list)]
    if action == "append" and lists:
        path, items = random.choice(lists)
        items.append(copy.deepcopy(random.choice(NEW_VALUES)))
        Place(document, path).next_item.set(copy.deepcopy(items[-1]))
        return [path]
    if action in ("set", "append") or len(mapping) < (1 if path else 2):
        key, value = random.choice(KEYS), random.choice(NEW_VALUES)
        place = Place(document, (*path, key))
        if mapping.get(key) is None and random.random() < 0.5:
            mapping[key] = {"inner": copy.deepcopy(value)}
            (place / "inner").set(copy.deepcopy(value))
        else:
            mapping[key] = copy.deepcopy(value)
            place.set(copy.deepcopy(value), before=random.choice([None, *mapping]))
        return [place.path]
    source = Place(document, (*path, random.choice(list(mapping))))
    value = mapping.pop(source.key)
    if action == "remove":
        source.remove()
        return [source.path]
    path, mapping = random.choice([pair for pair in paths(model) if isinstance(pair[1], dict)])
    target = Place(document, (*path, random.choice(KEYS)))
    mapping[target.key] = value
    source.move_to(target)
    return [source.path, target.path]
