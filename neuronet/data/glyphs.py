"""Which character of which of matplotlib's fonts each symbol is.

Every symbol is drawn at one size, so those that differ only in size or slant (o and O, epsilon and in, Sigma and sum)
are either drawn from another font or left out. Names are in lower case, since some file systems ignore case.
"""
# ruff: noqa: RUF001

from string import ascii_lowercase, digits

# In Computer Modern these would be near twins of O, I, C and S.
_VARIANTS = {
    "0": ("DejaVuSansMono", "0"),
    "1": ("cmss10", "1"),
    "c": ("STIXGeneral", "𝔠"),
    "l": ("STIXGeneralItalic", "ℓ"),
    "o": ("STIXGeneralBolIta", "o"),
    "s": ("STIXGeneralItalic", "𝓈"),
}
_LOWER_GREEK = """
    alpha=α beta=β gamma=γ delta=δ epsilon=ε zeta=ζ eta=η theta=θ kappa=κ lambda=λ mu=μ xi=ξ pi=π rho=ρ sigma=σ
    tau=τ phi=ϕ varphi=φ chi=χ psi=ψ omega=ω vartheta=ϑ varpi=ϖ varsigma=ς
"""
_UPPER_GREEK = """
    upper-gamma=Γ upper-delta=Δ upper-xi=Ξ upper-pi=Π upper-sigma=Σ upper-upsilon=Υ upper-phi=Φ upper-psi=Ψ
    upper-omega=Ω
"""
_SIGNS = """
    aleph=ℵ beth=ℶ hbar=ħ wp=℘ re=ℜ im=ℑ partial=∂ infty=∞ nabla=∇ forall=∀ exists=∃ nexists=∄ neg=¬ emptyset=∅
    angle=∠ measuredangle=∡ sphericalangle=∢ top=⊤ bot=⊥ flat=♭ natural=♮ sharp=♯ clubsuit=♣ diamondsuit=♢
    heartsuit=♡ spadesuit=♤ male=♂ female=♀ dagger=† ddagger=‡ section=§ paragraph=¶ copyright=© pounds=£ yen=¥
    cent=¢ maltese=✠ mho=℧ surd=√ ampersand=& at=@ percent=% dollar=$ question=? questiondown=¿ exclamation=!
    lbrace={ rbrace=} lbracket=[ rbracket=] langle=⟨ rangle=⟩ ae=æ oe=œ eszett=ß eth=ð
"""
_OPERATORS = """
    plus=+ pm=± mp=∓ times=× div=÷ ast=∗ star=⋆ cap=∩ cup=∪ uplus=⊎ sqcap=⊓ sqcup=⊔ wedge=∧ wr=≀ oplus=⊕
    ominus=⊖ otimes=⊗ odot=⊙ boxplus=⊞ boxtimes=⊠ boxdot=⊡ dotplus=∔ ltimes=⋉ rtimes=⋊ bowtie=⋈ divideontimes=⋇
    veebar=⊻ barwedge=⊼ curlyvee=⋎ curlywedge=⋏ doublecap=⋒ doublecup=⋓ triangleleft=◁ triangleright=▷
    blacktriangle=▴ blacktriangledown=▾ blacksquare=■ oint=∮
"""
_RELATIONS = """
    equal== neq=≠ less=< greater=> leq=≤ geq=≥ ll=≪ gg=≫ equiv=≡ sim=∼ simeq=≃ approx=≈ cong=≅ asymp=≍ doteq=≐
    propto=∝ prec=≺ succ=≻ subset=⊂ supset=⊃ subseteq=⊆ supseteq=⊇ sqsubset=⊏ sqsupset=⊐ sqsubseteq=⊑
    sqsupseteq=⊒ in=∈ ni=∋ notin=∉ vdash=⊢ dashv=⊣ models=⊨ forces=⊩ nvdash=⊬ parallel=∥ nparallel=∦ smile=⌣
    frown=⌢ between=≬ pitchfork=⋔ therefore=∴ because=∵ lessgtr=≶ gtrless=≷ lesssim=≲ gtrsim=≳ nless=≮ ngtr=≯
    nsubseteq=⊈ nsupseteq=⊉ trianglelefteq=⊴ trianglerighteq=⊵ triangleq=≜ circeq=≗ bumpeq=≎ multimap=⊸
    doublesubset=⋐ doublesupset=⋑ nsim=≁ ncong=≇
"""
_ARROWS = """
    leftarrow=← rightarrow=→ uparrow=↑ downarrow=↓ leftrightarrow=↔ updownarrow=↕ nearrow=↗ searrow=↘ swarrow=↙
    nwarrow=↖ impliedby=⇐ implies=⇒ iff=⇔ doubleuparrow=⇑ doubledownarrow=⇓ mapsto=↦ hookleftarrow=↩
    hookrightarrow=↪ rightleftharpoons=⇌ leftleftarrows=⇇ rightrightarrows=⇉ upuparrows=⇈ downdownarrows=⇊
    rightleftarrows=⇄ looparrowleft=↫ looparrowright=↬ curvearrowleft=↶ curvearrowright=↷ circlearrowleft=↺
    circlearrowright=↻ lsh=↰ rsh=↱ leadsto=⇝
"""


def _listed(font: str, table: str) -> dict[str, tuple[str, str]]:
    return {entry[:-2]: (font, entry[-1]) for entry in table.split()}


GLYPHS: dict[str, tuple[str, str]] = {
    **{digit: ("cmr10", digit) for digit in digits},
    **{letter: ("cmmi10", letter) for letter in ascii_lowercase},
    **{f"upper-{letter}": ("cmr10", letter.upper()) for letter in ascii_lowercase},
    **_VARIANTS,
    **_listed("STIXGeneralItalic", _LOWER_GREEK),
    **_listed("STIXGeneral", _UPPER_GREEK + _SIGNS + _OPERATORS + _RELATIONS + _ARROWS),
    **{f"cal-{letter}": ("cmsy10", letter.upper()) for letter in "abdfghkmnqr"},
}
