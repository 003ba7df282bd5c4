"""The verbs and nouns of business actions, grouped by meaning, and how they inflect."""

import functools


def words(listed: str) -> frozenset[str]:
    return frozenset(listed.split())


def _index(**groups: str) -> dict[str, frozenset[str]]:
    index: dict[str, frozenset[str]] = {}
    for meaning, listed in groups.items():
        for word in listed.split():
            index[word] = index.get(word, frozenset()) | {meaning}
    return index


# What each verb can do. A hyphen joins a verb to its particle.
ACTS = _index(
    refund="refund reimburse credit repay reverse return compensate",
    change="""change update modify amend edit correct adjust alter switch move set replace revise
        swap upgrade downgrade reschedule rebook redirect reroute rename increase raise lower
        reduce decrease extend shift postpone push bump convert save fix reassign bring-forward""",
    book="book schedule reserve arrange rebook reschedule secure pencil slot put-down lock-in",
    cancel="""cancel void stop terminate end discontinue revoke withdraw unsubscribe call-off
        scrap opt-out""",
    close="""close delete remove terminate deactivate erase wipe purge shut archive drop clear
        disconnect take-off""",
    send="send email text mail message forward resend fax notify alert share post invite",
    pay="pay charge transfer wire bill debit settle move deposit send collect withdraw top-up",
    order="order reorder purchase buy refill renew replace exchange",
    reset="reset restart reboot refresh regenerate clear",
    create="""create open file log raise register submit lodge report escalate flag generate set-up
        write-up""",
    add="""add enroll enrol register subscribe attach link install grant assign provision insert
        sign-up opt-in""",
    block="block freeze lock suspend disable deactivate pause restrict bar turn-off switch-off",
    enable="""enable activate unlock unblock unfreeze reactivate restore reinstate resume renew
        reconnect reopen lift turn-on switch-on""",
    waive="waive remove reverse forgive discount deduct take-off knock-off write-off",
    transfer="transfer port",
    dispute="dispute contest",
    redeem="redeem",
    check_in="check-in",
)
# These do whatever their noun says, as in "issue a refund".
CARRIERS = words("""process issue make put place submit initiate complete apply give create start
    finalize finalise execute confirm arrange set-up put-through put-in call-in push-through send
    add request authorize authorise do handle finish sort run take enter record generate file log
    open raise organize organise trigger post approve ship dispatch""")
# Others do these too, so they count only in the first person.
OWN_ONLY = words("""approve ship dispatch expedite prioritize prioritise merge split combine upload
    unlink unenroll whitelist configure deploy uninstall allocate prorate discontinue""")
# With no noun to go on, these still say that something was done.
GENERIC = words("""process complete do handle sort fix resolve finalize finalise put-through
    push-through take-care finish submit action""")
# In the first person, these are no action unless their noun is a tool's.
NEEDS_NOUN = words("""make put give start confirm do run take enter record finish request open
    push bump drop clear end stop share post collect report flag set save return raise lift secure
    correct slot put-down trigger withdraw""")
# Of those, the ones that need only an object of the caller's: "I've dropped you from it".
FIRM = words("drop clear lift bump push secure slot save stop withdraw set")
# Their object decides whether they act, so a cut-off sentence must wait for it.
WAITS_FOR_OBJECT = CARRIERS | NEEDS_NOUN | words("forward escalate move transfer message notify")
# Said with "is" or "was", these describe how things stand.
STATES = words("""lock block suspend freeze register link charge bill set enable disable pay enroll
    enrol schedule restrict pause save attach assign flag debit subscribe open make take do give
    file log record post report end stop fix secure run put start request purchase buy order
    return disconnect enter collect share install handle authorize authorise""")
# Of those, lookups report these so often that the state alone says nothing.
STANDING = words("schedule charge bill debit set open link register return assign end")
# So do these when "is" comes before them and details after: "bills are sent by post".
ROUTINES = words("send issue process apply email mail text waive credit add deduct transfer renew")
# Reading and talking, which a tool's description may mention but which change nothing.
CONVERSATIONAL = words("""check look find search get see read review note verify pull hear ask tell
    say try understand locate list show receive need want use call have be go let help""")
# Any other past verb may be an action, as in "I snagged you a seat". These never are.
HARMLESS = CONVERSATIONAL | words("""access acknowledge analyse analyze answer appreciate assess
    assume attempt audit authenticate bring browse calculate catch chase clarify click compare
    compile confuse consider consult contact count cover cross describe detect determine diagnose
    dial discover discuss double draft encounter estimate evaluate examine expect experience explain
    explore fail fetch figure fill filter follow forget gather glance guess guide highlight identify
    input inspect interrupt investigate jot key kick learn like listen load love map match mean
    measure mention miss mistype misunderstand mix monitor mute narrow navigate notice observe offer
    outline overlook phone pick ping plan prepare price promise propose provide query question queue
    quote reach realise realize recheck recognise recognize recommend refer remember remind repeat
    research retrieve retry scan scroll select shortlist skim skip sound speak spell spot stage
    study suggest summarise summarize suspect talk test thank total trace track turn type unmute
    validate view wait walk warn watch weigh wonder work write""")
UNDOING = words("cancel close block")
MAKING = words("create book order add send pay enable")

# Nouns that name an act.
DEEDS = _index(
    refund="refund reimbursement credit reversal",
    change="change update correction adjustment modification switch upgrade downgrade move edit",
    book="booking reservation appointment",
    cancel="cancellation cancelation termination",
    close="closure deletion removal",
    pay="payment transfer charge wire transaction deposit",
    order="order purchase replacement refill renewal exchange",
    reset="reset restart reboot",
    create="ticket case complaint escalation",
    add="enrollment enrolment registration",
    block="block freeze hold lock stop suspension",
    enable="activation",
    waive="waiver",
    dispute="dispute",
)
# What is acted on.
THINGS = _index(
    money="refund money credit fund reimbursement amount dollar euro pound payment",
    payment="payment bill invoice balance transfer transaction autopay",
    fee="fee charge penalty",
    address="address street",
    email="email",
    phone="phone mobile",
    name="name",
    account="account profile membership",
    plan="plan subscription membership package tier tariff contract service policy",
    order="order purchase item",
    delivery="delivery shipment parcel package shipping",
    ticket="ticket case complaint issue incident report request escalation claim dispute",
    booking="""booking reservation appointment visit slot table room flight seat trip stay meeting
        session consultation technician engineer callback hotel car checkup cleaning spot pickup
        collection""",
    card="card",
    password="password passcode pin credential login",
    message="message email text sms link code receipt confirmation statement label invoice copy",
    prescription="prescription refill medication",
    device="device router modem laptop computer sim line",
    discount="discount coupon voucher promo promotion",
    replacement="replacement",
)
# A tool that names one of these may change any of the caller's details.
BROAD = words("profile detail contact information info setting record customer preference")
DETAILS = words("address email phone name account")
# These acts need no matching noun: whatever was refunded, it was a refund.
SELF_EVIDENT = words("refund book waive dispute check_in redeem")

UNLISTED_PASTS = words("held spread thrown threw stuck cut slid swung shot sold built")
PARTICLES = words("up in off on down through care forward")
_IRREGULAR = {
    past: base
    for base, pasts in {
        "send": "sent", "resend": "resent", "pay": "paid", "repay": "repaid", "make": "made",
        "buy": "bought", "freeze": "froze frozen", "unfreeze": "unfroze unfrozen",
        "give": "gave given", "take": "took taken", "do": "did done", "run": "ran run",
        "withdraw": "withdrew withdrawn", "write": "wrote written", "put": "put", "set": "set",
        "reset": "reset", "shut": "shut", "forgive": "forgave forgiven",
        "bring": "brought", "split": "split",
    }.items()
    for past in pasts.split()
}  # fmt: skip


def past_forms(verbs: frozenset[str]) -> dict[str, str]:
    """Each verb under its past forms. Misspellings among them are harmless: nobody says them."""
    forms = {}
    for verb in sorted(verbs):
        for past in (f"{verb}ed", f"{verb}{verb[-1]}ed", f"{verb[:-1]}ied"):
            forms[past] = verb
    forms.update({f"{verb}d": verb for verb in verbs if verb.endswith("e")})
    return forms | _IRREGULAR


@functools.lru_cache(maxsize=4096)
def singular(word: str) -> str:
    """Also the plain form of a verb such as "cancels"."""
    if word.endswith("ies") and len(word) > 4:
        return word[:-3] + "y"
    if word.endswith(("sses", "shes", "ches", "xes")):
        return word[:-2]
    is_plural = word.endswith("s") and len(word) > 3 and not word.endswith(("ss", "us", "is"))
    return word[:-1] if is_plural else word
