"""How much an English word says about a topic, before any history has been seen.

Three sessions are too few to learn that "update" is common and "backoff" is not. Words of other
languages count as rare until the history shows otherwise.
"""

from subcon.store.words import query_words

_GRAMMAR = """
    a about above after again all also am an and any are aren as at be because been before being
    below between both but by can cannot could couldn d did didn do does doesn doing don down
    during each either else even ever few for from further had hadn has hasn have haven having he
    her here hers herself him himself his how however i if in into is isn it its itself just ll m
    may me might more most much must my myself neither no nor not now of off on once only onto or
    other our ours out over own re s same shall she should shouldn so some such t than that the
    their theirs them themselves then there these they this those though through to too under
    until up upon us ve very via was wasn we were weren what whatever when where whether which
    while who whom whose why will with within without won would wouldn yet you your yours yourself
"""
# How people steer a coding assistant, whatever the task.
_CHATTER = """
    add actually ahead already always anything back bad better bit break broken bug call called
    change check claude code commit continue correct create current currently done easy edit end
    error everything example excellent explain fail fair file find fine first fix get give go good
    got great happen hello help hey hi idea instead issue keep know last let like line look lot
    make maybe mean mind need never new next nice nothing oh ok okay old one perfect please
    possible problem proceed project push put quick quite rather read really remove right run say
    see seem set show simple something sorry sound start still stop stuff sure take tell test
    thank thing think time try two update use want way well work write wrong yeah yep yes
"""
# Words that any software project uses.
_ORDINARY = """
    able access account action allow answer api app application apply approach argument array ask
    available avoid base basic begin behavior behaviour best big block body branch build button
    case cause certain class clean clear clone close combine come command comment common compare
    complete complex component config configuration consider contain content context control
    convert copy count cover data date day debug default define delete describe description detail
    diff different directory display doc document documentation element empty enable enough entry
    environment event exact exception exist expect fact false feature feel field final finish flag
    folder follow form format found full function generate git group handle hard helper helpful
    high html implement implementation import important improve include index info information
    initial input inside install instance interesting item js json key kind large later latest
    leave less level library link lint list little load local log logic long loop love low main
    manual mark markdown match md mention message method missing mode model module move multiple
    name necessary note number object open option order original output overall page parameter
    part pass path pattern pick place plan point prefer present previous print probably process
    provide py python question readme ready real reason recent refactor reference related replace
    repo report repository request require response rest result return review rule save script
    search second section select send separate server service setting setup several short side
    similar since single size small solution source specific src state status step store string
    structure style suggest summary support supposed switch system table task text today together
    tool top total true ts turn type understand unit user usual valid value variable version view
    whole word yesterday
"""


def root_of(word: str) -> str:
    """A rough stem, for these lists and for highlighting. The index has a real stemmer."""
    for ending in ("ing", "ies", "ied", "ed", "es", "ly", "s"):
        if word.endswith(ending) and len(word) - len(ending) >= 2 + (ending == "s"):
            word = word.removesuffix(ending)
            break
    if len(word) > 2 and (word[-1] in "ey" or word[-1] == word[-2]):
        return word[:-1]
    return word


_OBJECTIONS = frozenset({"always", "don", "instead", "never", "not", "stop", "wrong"})
GRAMMAR = frozenset(_GRAMMAR.split())
_CHATTER_ROOTS = frozenset(map(root_of, _CHATTER.split()))
_ORDINARY_ROOTS = frozenset(map(root_of, _ORDINARY.split()))


def is_topical(word: str) -> bool:
    """Could this word be what a prompt is about?"""
    is_slight = word.isdigit() or (len(word) < 2 and word.isascii())
    return not (is_slight or word in GRAMMAR or root_of(word) in _CHATTER_ROOTS)


def is_small_talk(prompt: str) -> bool:
    """Is it only steering, such as "yes, go ahead"? A correction is not, however plain."""
    words = query_words(prompt[:1000])
    is_correction = len(words) > 2 and not _OBJECTIONS.isdisjoint(words)
    return not is_correction and not any(map(is_topical, words))


def is_ordinary(word: str) -> bool:
    return root_of(word) in _ORDINARY_ROOTS
