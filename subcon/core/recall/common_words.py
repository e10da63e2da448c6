"""How much a word says about a topic, before any history has been seen.

Three sessions are too few to learn that "update" is common and "backoff" is not. The stop lists of
other languages come from a library, through the store. Its English list is not used, since that
takes "html" and "cause" for stop words, and no library knows how people steer an assistant.
"""

from functools import cache

from subcon.store.words import is_plainly_english, query_words

_GRAMMAR = """
    a about above after again all also am an and any are aren as at be because been before being
    below between both but by can cannot could couldn d did didn do does doesn doing don down
    during each either else even ever few for from further had hadn has hasn have haven having he
    her here hers herself him himself his how however i if in into is isn it its itself just ll m
    may me might more most much must my myself neither no nor not now of off on once only onto or
    other our ours out over own re s same shall she should shouldn so some such t than that the
    their theirs them themselves then there these they this those though through to too under until
    up upon us ve very via was wasn we were weren what whatever when where whether which while who
    whom whose why will with within without won would wouldn yet you your yours yourself
"""
# How people steer a coding assistant or ask it about the past, whatever the task.
_STEERING = """
    actually add added adding agree agreed ahead already alright always anything awesome back bad
    better bit break broken bug bugs call called calls carry change changed changes changing check
    checked checks claude code commit commits committed committing continue cool correct create
    created creating current currently decide decided done draft easy edit edits end error errors
    everything example excellent explain fail failed failing fails failure failures fair file files
    find fine first fix fixed fixes fixing get gets getting give go goes going good got great
    happen happened happens hello help hey hi idea instead issue issues keep know last let lets
    lgtm like line lines look looked looking looks lot made make makes making maybe mean means
    merge mind need needed needs never new next nice nope nothing oh ok okay old one perfect please
    possible pr problem problems proceed project push pushed put quick quite rather read really
    rebase remember remove removed right run running runs say says see seem seems set settle
    settled show shows simple something sorry sound sounds start started starts still stop stuff
    sure take tell test tested testing tests thank thanks thing things think thx time tried try
    trying two undo update updated updates use used uses using wait want wants way well went work
    worked working works write wrong wrote yeah yep yes
"""
# In other languages: without their accents, and then in other scripts.
_LATIN_STEERING = """
    ja nein gut danke bitte weiter weitermachen mach machen genau passt nochmal fortfahren
    si vale bien bueno gracias por favor sigue continua continuar adelante dale hazlo perfecto
    oui non merci accord plait vas continuez parfait sim obrigado obrigada pode prossiga
    grazie va bene vai avanti procedi prego graag ga door verder bedankt tak dobrze dalej prosze
    evet tamam devam et lutfen tesekkurler
"""
_OTHER_STEERING = """
    да нет ок хорошо ладно спасибо пожалуйста отлично давай дальше продолжай продолжайте продолжи
    продолжить делай так добре дякую продовжуй 好的 好 请继续 继续吧 谢谢 可以 是的 行 没问题
    請繼續 謝謝 はい 続けてください お願いします ありがとうございます 了解です 進めて
    네 좋아요 계속해 계속하세요 진행해 주세요 감사합니다 نعم حسنا تابع شكرا हाँ ठीक है जारी रखें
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
    name necessary note number object open option order original output overall page parameter part
    pass path pattern pick place plan point prefer present previous print probably process provide
    py python question readme ready real reason recent refactor reference related replace repo
    report repository request require response rest result return review rule save script search
    second section select send separate server service setting setup several short side similar
    since single size small solution source specific src state status step store string structure
    style suggest summary support supposed switch system table task text today together tool top
    total true ts turn type understand unit user usual valid value variable version view whole word
    yesterday
"""

GRAMMAR = frozenset(_GRAMMAR.split())
_STEERING_WORDS = frozenset(_STEERING.split())
_ORDINARY_WORDS = frozenset(_ORDINARY.split())
_OBJECTIONS = frozenset({"always", "don", "instead", "never", "not", "stop", "wrong"})


def is_slight(word: str) -> bool:
    """Could this word be in any prompt?"""
    return word in GRAMMAR or word in _STEERING_WORDS or (len(word) < 2 and word.isascii())


def is_ordinary(word: str, stem: str) -> bool:
    return not _ORDINARY_WORDS.isdisjoint((word, stem, f"{stem}e", word.removesuffix("s")))


def is_small_talk(prompt: str) -> bool:
    """Is it only steering, such as "yes, go ahead"? A correction is not, however plain."""
    words = query_words(prompt[:1000])
    if len(words) > 2 and not _OBJECTIONS.isdisjoint(words):
        return False
    rest = {word for word in words if not is_slight(word) and not _is_choice(word)}
    if not is_plainly_english(prompt):
        rest.difference_update(_LATIN_STEERING.split())
    return not rest or (not any(map(str.isascii, rest)) and rest <= _other_steering())


def _is_choice(word: str) -> bool:
    """A small number answers "which one?", and a longer one is a port, a year or an error."""
    return word.isdigit() and len(word) < 4


@cache
def _other_steering() -> frozenset[str]:
    """Folding these takes a hook milliseconds, so it waits for a prompt that needs them."""
    return frozenset(query_words(_OTHER_STEERING))
