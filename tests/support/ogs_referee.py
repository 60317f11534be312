"""The rules and clocks of the stand-in for OGS. It shares no code with gobot."""

RULES = {
    # Komi, area counting, superko, suicide, free handicap.
    "chinese": (7.5, True, "csk", False, True),
    "aga": (7.5, True, "ssk", False, False),
    "japanese": (6.5, False, "noresult", False, False),
    "korean": (6.5, False, "noresult", False, False),
    "ing": (7.5, True, "ing", True, True),
    "nz": (7, True, "ssk", True, True),
}


def opposite(color):
    return "b" if color == "w" else "w"


def points(text):
    return [(ord(x) - ord("a"), ord(y) - ord("a")) for x, y in zip(text[::2], text[1::2], strict=True)]


def letters(places):
    return "".join(chr(97 + x) + chr(97 + y) for x, y in sorted(places, key=lambda place: place[::-1]))


class Referee:
    def __init__(self, width, height, rules, black=(), white=()):
        _, _, self.superko, self.suicide, _ = RULES[rules]
        self.places = [(x, y) for y in range(height) for x in range(width)]
        self.near = {
            (x, y): [
                (a, b) for a, b in ((x - 1, y), (x + 1, y), (x, y - 1), (x, y + 1)) if 0 <= a < width if 0 <= b < height
            ]
            for x, y in self.places
        }
        self.stones = dict.fromkeys(black, "b") | dict.fromkeys(white, "w")
        self.history = [(None, self._key(self.stones))]

    @staticmethod
    def _key(stones):
        return hash(frozenset(stones.items()))

    def _region(self, stones, start):
        """The connected points of one kind, and the kinds that they touch."""
        region, touched = [start], set()
        for place in region:
            for near in self.near[place]:
                if stones.get(near) != stones.get(start):
                    touched.add(stones.get(near))
                elif near not in region:
                    region.append(near)
        return region, touched

    def _captives(self, stones, start):
        chain = [start]
        for place in chain:
            for near in self.near[place]:
                if near not in stones:
                    return []
                if stones[near] == stones[start] and near not in chain:
                    chain.append(near)
        return chain

    def after(self, color, place):
        """None if the move is illegal."""
        if place not in self.near or place in self.stones:
            return None
        stones = self.stones | {place: color}
        for near in self.near[place]:
            for captive in self._captives(stones, near) if stones.get(near) == opposite(color) else ():
                del stones[captive]
        own = self._captives(stones, place)
        if own and not (self.suicide and len(own) > 1):
            return None
        for captive in own:
            del stones[captive]
        key, earlier = self._key(stones), self.history[-2:] if self.superko == "noresult" else self.history
        repeats = any(key == seen and (self.superko != "ssk" or mover == color) for mover, seen in earlier)
        return None if repeats else stones

    def play(self, color, place):
        stones = self.stones if place == (-1, -1) else self.after(color, place)
        if stones is not None:
            self.stones = stones
            self.history.append((color, self._key(stones)))
        return stones is not None

    def random_move(self, color, rng):
        empty = [place for place in self.places if place not in self.stones]
        while empty:
            place = empty.pop(rng.randrange(len(empty)))
            if any(self.stones.get(near) != color for near in self.near[place]) and self.after(color, place):
                return place
        return -1, -1

    def area_lead(self, dead):
        """Black's, before komi."""
        stones = {place: color for place, color in self.stones.items() if place not in dead}
        owners = dict(stones)
        for place in self.places:
            if place not in owners:
                region, touched = self._region(stones, place)
                owners |= dict.fromkeys(region, touched.pop() if len(touched) == 1 else None)
        return sum((owner == "b") - (owner == "w") for owner in owners.values())


class PlayerClock:
    """`left` is as OGS sends it."""

    def __init__(self, control):
        self.control, get = control, control.get
        main = get("initial_time", get("main_time", get("total_time", 0)))
        self.left = {"thinking_time": main} | {
            "fischer": {"skip_bonus": False},
            "byoyomi": {"periods": get("periods"), "period_time": get("period_time")},
            "canadian": {"moves_left": get("stones_per_period"), "block_time": get("period_time")},
        }.get(control["system"], {})

    @property
    def seconds(self):
        left = self.left
        overtime = left.get("periods", 0) * left.get("period_time", 0) + left.get("block_time", 0)
        return (
            1e9
            if self.control["system"] == "none"
            else left["thinking_time"] + overtime + self.control.get("per_move", 0)
        )

    def charge(self, seconds):
        left, control = self.left, self.control
        overrun = max(0, seconds - left["thinking_time"])
        left["thinking_time"] = max(0, left["thinking_time"] - seconds)
        if control["system"] == "fischer":
            left["thinking_time"] = min(control["max_time"], left["thinking_time"] + control["time_increment"])
        elif control["system"] == "byoyomi":
            left["periods"] -= int(overrun // control["period_time"])
        elif control["system"] == "canadian" and overrun:
            left["block_time"], left["moves_left"] = left["block_time"] - overrun, left["moves_left"] - 1
            if not left["moves_left"]:
                left["block_time"], left["moves_left"] = control["period_time"], control["stones_per_period"]
