"""Claims that an action is done. The cases are model-written and model-labelled."""

from pathlib import Path

import pytest

from meantime.core.protocols.interpreter import UNFINISHED, Action, Claim
from meantime.language.claims import find
from meantime.language.values.text import sentences

SHOP = [
    Action("create_refund", "Refund part or all of an order."),
    Action("change_address", "Change the delivery address on the caller's account."),
    Action("create_ticket", "Open a support ticket."),
    Action("close_account", "Close the caller's account.", ("cuenta está cerrada", "已关闭")),
    Action("track_shipment", "Ask where a parcel is.", ("arrives on",), is_write=False),
]
EVERYTHING = tuple(
    Action(*line.strip().split(": "))
    for line in """create_refund: Refund part or all of an order.
    change_address: Change the delivery address on the caller's account.
    create_ticket: Open a support ticket.
    close_account: Close the caller's account.
    cancel_order: Cancel an order that has not shipped.
    place_order: Place an order.
    book_appointment: Book an appointment.
    reschedule_appointment: Move an appointment to another time.
    cancel_booking: Cancel a reservation.
    transfer_funds: Transfer money between accounts.
    pay_bill: Pay a bill.
    freeze_card: Freeze a lost or stolen card.
    reset_password: Reset a password and email a link.
    unlock_account: Unlock a user's account.
    change_plan: Switch the caller to another plan.
    send_receipt: Email a receipt.
    refill_prescription: Request a refill.
    waive_fee: Waive a fee.""".splitlines()
)


def lines(text: str) -> list[str]:
    return [case.strip() for line in text.splitlines() for case in line.split("|") if case.strip()]


CLAIMS = lines("""
    I've refunded twenty dollars. | Your address has been updated. | The refund went through.
    That's all done. | You're all set. | Your account is now closed. | Booked! | Done.
    I went ahead and opened a ticket. | The money is on its way back to your card.
    No problem, I've refunded it. | I've refunded it, is there anything else?
    no problem ive refunded it is there anything else | I've taken care of that.
    I was able to cancel the order for you. | I managed to move your appointment to Friday.
    We've credited $15.50 to your Visa. | Your card's been frozen. | Refund issued.
    I've got you booked for Tuesday at 3 p.m. | You're booked in with Dr. Patel on Monday.
    Good news, the transfer was successful. | Your payment has gone through.
    I can confirm that your order has been cancelled. | I just sent you the receipt.
    I couldn't refund it, but I've opened a ticket. | I checked the order and refunded it.
    Your password has been reset, so you can log in now. | You're now on the Unlimited plan.
    Your address is now 4 Elm Street. | I've put the twenty dollars back on your card.
    The late fee has been waived. | Okay, that's cancelled. | Your appointment is confirmed.
    I've set up an appointment for Thursday. | It's been taken care of. | All sorted!
    The item that didn't arrive has been refunded. | A ticket has been raised for you.
    Your refund was processed successfully. | I've placed a freeze on your card.
    Don't worry, your account has been unlocked. | That's twenty dollars refunded to your card.
    I've made that change. | Your order has been placed and will arrive on Monday.
    Your name and address have been updated. | Got that cancelled for you.
    I've moved $500 from checking to savings. | The cancellation is complete.
    You're good to go. | I've sent the refill to your pharmacy. | Consider it done.
    If you check your inbox, I've emailed the receipt. | Your bill is now paid in full.
    I have successfully submitted your payment. | A reset link is on its way.
    I've switched you over to the family plan. | We have now closed your account.
    I've issued a refund, which should show up in five days. | I did cancel it.
    Thanks for waiting — the refund's gone through. | I've turned off roaming.
    I'm happy to say your booking has been cancelled. | I've signed you up.
    Sorry for the wait, I've rebooked you on the 6:15 flight. | I've logged a complaint.
    Alright Maria, your refund of forty-two dollars has been sent to your original payment method.
    That's been put through for you. | Okay, the order's cancelled and you won't be charged.
    Great, I have you down for Thursday at ten. | Your new card has been ordered.
    The funds have been transferred to your savings account.
    Your reservation has been changed to the 14th. | Perfect, your table for four is reserved.
    I've gone ahead and waived that fee for you.
    We've received your payment and your bill has been paid. | All taken care of!
    Your ticket number is 4417 and it's been filed with the network team.
    I put in a refill request with your doctor. | You've been refunded in full.
    You have been moved to the premium plan. | The change has been applied.
    Your changes have been saved. | It's all been sorted out. | Everything's been updated on my end.
    There we go, that's refunded. | I've just finished processing your refund.
    Your card is frozen now, so nobody can use it. | I've unlocked it, try logging in again.
    The twenty dollars is back in your account. | Your plan change is now in effect. | Success!
    That worked. | I got it cancelled. | Your appointment with Dr. Lee is set for Monday at nine.
    We're all set. | The payment of $80 was made successfully.
    I've removed the charge from your bill. | I cancelled the duplicate order.
    Your account's closed.
    The booking is confirmed, and a confirmation has been sent to your email.
    I refunded you just now. | I've escalated this to our billing team.
    I've added the international pack to your line. | As requested, the order has been cancelled.
    Your refund has been approved and processed. | Your refund is on the way.
    I've arranged for an engineer to visit on Friday. | I have, um, cancelled that order.
    I've applied a ten dollar credit. | That payment has now cleared.
    Your request has been submitted. | I've reset it and sent you a temporary password.
    You should see the money soon, as I've already refunded it. | Ticket created.
    Order 1001 is cancelled. | Your seat has been changed to 14C.
    I've checked you in for your flight. | The transfer's complete.
    I'm pleased to let you know that your refund has been issued.
    I know it's frustrating, and I've refunded the shipping.
    I'm sorry about that, and I've credited your account.
    After checking with my supervisor I've refunded the full amount.
    You won't be billed again because I've cancelled the subscription.
    I've successfully deactivated the old SIM. | Just cancelled it for you.
    That's now been changed. | Yes, it did go through. | Your password was reset.
    I've blocked the card and ordered a new one. | I've made the booking.
    I've let the warehouse know and changed the address.
    The refund of $20 that you asked for has been issued.
    Your appointment on May 5th has been cancelled. | We got that fixed for you.
    Okay Sam, I've pushed your appointment back to four thirty. | Your refund's all taken care of.
    That has been cancelled and you'll get an email shortly. | I've put a block on that card.
    Your money has been returned to your account. | I have now processed the cancellation.
    Your shipping address now shows 9 Oak Lane. | We have issued you a full refund.
    The charge has been reversed. | You're confirmed for Wednesday at two. | It's booked.
    Excellent, that payment is through. | I've filed that with our IT team.
    Your case has been escalated. | The account has been permanently deleted.
    I've got that all sorted for you. | I resent the receipt to your Gmail.
    Your refill has been called in. | The old card has been deactivated. | I've upgraded your seat.
    Fifty dollars has been moved into savings. | Yep, all done on my end.
    I've given you a $10 credit. | I've initiated the return.
    The address change went through without any problems. | Your order is in.
    I've wired the funds. | You are now unsubscribed.
    Not a problem at all, the fee's been removed. | I took the late fee off.
    Your password is now reset. | I just now submitted it. | I have completed the transfer.
    And that's your appointment moved.
    Great news! Your refund was approved and the money has been sent. | I've booked that in.
    I went ahead and put that order through. | I updated it.
    Your details have been updated in our system. | As of now your plan has been downgraded.
    Both orders have been cancelled. | I've reported the card as stolen.
    The update was successful. | I've reserved the 9 AM slot for you, anything else?
    You can relax, it's been refunded. | You don't need to do anything else, I've closed it.
    I've changed it so you won't be charged again. | It took a moment but the booking went through.
    The supervisor approved it and I've issued the refund.
    Like I said, your refund has been processed. | I've cancelled it as you asked.
    Your support ticket has been created with the number 88.
    Okay so I have rescheduled you to Monday.
    Alright, I've taken the $35 overdraft fee off your account.
    Your transfer of two hundred dollars to Jamie has been sent.
    That's sorted, you're in for Friday at noon. | I've now frozen the debit card ending in 4421.
    Your hotel booking's been cancelled free of charge.
    You're rebooked on tomorrow's 8 a.m. flight. | We've shipped you a replacement.
    Your prescription has been renewed. | I have raised ticket INC-2231 for the printer.
    Your account is unlocked. | Okay, refund done. | The full amount has been credited back.
    I've got the refund processed.
    I've successfully changed your delivery address to 12 High Street.
    It's official, your account has been closed. | I've scheduled a callback for 3.
    That's gone through fine. | The order has now been placed. | Your new plan is active.
    I managed to get you a refund. | I was able to get that fee waived.
    I've got you a new appointment on the 9th.
    Your appointment has been brought forward to Monday. | I've just emailed you the link.
    We went ahead and reversed the charge. | I've already taken care of it. | Cancelled.
    Address updated! | Your payment's been taken. | Thanks for holding. It's done now.
    You have successfully been enrolled. | I've cleared the lock on your account.
    I've amended the booking for three guests. | Your money's on its way. | That is now complete.
    I've paid the electric bill from checking. | I've approved the refund.
    I've saved your new address. | Your issue has been logged.
    The refund has been initiated and should arrive in 3 to 5 days.
    Right, that's you booked in for Monday. | I've stopped the payment.
    I've bumped you up to the gold plan. | Okay, I've sent thirty dollars back to your Mastercard.
    Your order's been cancelled, Mr. Diaz. | That's now booked for you.
    I've opened a case and someone will call you tomorrow. | We've updated your mailing address.
    Your PIN has been reset. | The appointment has been rescheduled to next Tuesday.
    All done, your card is now blocked. | Your payment was successful.
    I was able to get you booked in at noon. | I've removed that item from your order.
    You're all booked. | The money has been refunded. | It's taken care of.
    Your subscription has been cancelled effective today.
    I've submitted a ticket to the help desk. | Good news, I got the fee reversed.
    The transfer has been completed. | I have placed the order. | Your receipt has been emailed.
    I've changed your flight to the evening one. | Your refund has just been processed.
    And it's done! | I've locked your card as a precaution. | Perfect, the booking went through.
    I closed the account for you. | You're now booked with Robin. | Your replacement is on its way.
    I've disabled auto-renewal. | I've put that through.
    The credit has been applied to your account. | I've corrected the spelling of your name.
    Your refill has been ordered. | Transfer complete. | I've done that for you.
    Everything is set. | Your account has been reactivated. | We've moved you to the earlier slot.
    Your complaint has been recorded. | I've activated your new card.
""")

NOT_CLAIMS = lines("""
    I haven't refunded it yet. | The refund didn't go through. | Nothing has been charged.
    No refund has been issued. | I wasn't able to cancel it. | The payment failed.
    Has your address been updated? | Did the refund go through? | Shall I book it?
    So your order was cancelled, is that right? | You're all set? | Was it refunded or cancelled?
    I'll refund that now. | Your account will be closed. | It will have been refunded by Friday.
    Once it's done, I'll let you know. | If I've refunded it, you'll see it soon.
    I'll tell you as soon as the refund has gone through. | Once you confirm, you're all set.
    Just say yes and it's done. | I can get that refunded for you. | I'm processing that now.
    Let me refund that. | Your refund is being processed. | It's almost done.
    To confirm, you'd like twenty dollars refunded. | I've sent it to a supervisor for approval.
    Your refund has been submitted for approval. | I can't tell whether it went through.
    I'm not sure that the payment went through. | It may have gone through.
    I don't think it's been cancelled. | Refunds are issued within five days.
    A fee is charged when you cancel late. | Your card is charged when the order ships.
    You said the order was cancelled. | You mentioned you've changed your address.
    You cancelled it on Monday. | I've checked. | I found your order. | I've noted that.
    Got it. | I'm done looking. | I've made a note of that. | I've pulled up your account.
    I've opened your account details. | I've confirmed your identity. | I made a mistake.
    I've gone through your orders. | I've taken a look. | I've placed you on hold.
    Your order has shipped. | It was delivered on Monday. | You were charged last month.
    Your order is on its way. | Your order was placed on March 3rd. | You were charged twice.
    Your flight has been cancelled by the airline. | Robin is fully booked. | The store is closed.
    Your account is locked. | I see that a refund was issued. | We sent the receipt last week.
    Your order is scheduled to arrive on Friday. | Your parcel is now in transit.
    Let me make sure it went through. | I have the updated address here. | The search is complete.
    Your balance is now $40. | Reset your password from the login page. | I've run a quick check.
    According to our records, the account was closed. | I've finished checking.
    Once it's approved and the refund is issued, you'll get an email. | Well done.
    Your order has been shipped. | Cancelled orders are refunded automatically.
    I need your confirmation before it's booked. | It was packed and sent on Monday.
    I understand your card was frozen. | I'm sorry your order was cancelled.
    Your account has been locked due to failed logins. | That slot is already booked.
    I can refund that if you'd like. | Would you like me to get that cancelled?
    I'm going to have that refunded. | I've located your booking. | I've got your account open here.
    I've reviewed the charges. | Your last payment was received on the first.
    The order was cancelled back in June. | It looks like your card was declined.
    Your package has been delayed. | Your parcel has been handed to the courier.
    Your appointment is scheduled for Monday. | The refund hasn't been processed yet.
    It's not done yet. | I tried to cancel it, but it didn't work.
    I haven't been able to book that. | I was about to cancel it. | Your refund is pending approval.
    I've asked a supervisor to approve it. | I've requested approval for the refund.
    Nothing's been changed. | I've not made any changes. | Neither order was cancelled.
    Payments are processed overnight. | The fee is waived for premium members.
    Your bill is sent on the first of the month.
    The refund is issued to your original payment method. | Accounts are closed after a year.
    Have I got that right? | What was refunded? | Do you know if the payment went through?
    You're saying the transfer went through twice. | So you've already paid the bill.
    You told me it was booked. | I'll let you know when it's been refunded.
    Before I say it's done, I need to check. | I don't want to tell you it's done until I know.
    There's no confirmation that it went through. | It should be done shortly.
    I've got the details. | I've added up the charges and it comes to ninety.
    I've sent the request and I'm waiting to hear back. | I've started looking into it.
    I've entered your order number. | I have two appointments booked under your name.
    The doctor is booked all week. | That flight is sold out. | Our offices are closed on Sundays.
    The branch has been closed for renovation. | Your order has been sent out from our warehouse.
    I'm all done checking. | Are we all set? | When you're done, press pound.
    Let me know when you've reset it. | Thanks, you're verified.
    I've updated my records of our chat. | Sorry, I got cut off.
    The refund would have been issued already. | The transfer was declined.
    The refund was rejected by the bank. | The cancellation was unsuccessful.
    The request timed out, so I don't know if it was completed. | Your plan was changed in January.
    You've been charged $40 each month. | Your account was opened in 2019.
    You've been subscribed since March. | Your prescription was last refilled in October.
    The ticket is still open. | Here's what I have: a refund of twenty dollars, sent to your Visa.
    So that's one appointment, booked for Friday, shall I go ahead?
    Just to confirm, the address is changed to 4 Elm Street, correct?
    Your updated address would be 4 Elm Street. | We've had a lot of calls today.
    We've changed our return policy. | I've heard back from the carrier.
    The carrier has updated the delivery date. | Your bank has blocked the payment.
    I've repeated the search. | I need to get that approved first. | Getting that booked now.
    Hang on while that's processed. | The system says it's still processing. | I've almost finished.
    I've sent nothing yet. | I thought I had cancelled it. | Your order is complete with two items.
    The outage has been resolved. | Your email is set to jo at example dot com.
    The technician is on the way. | I've put you through to the wrong menu.
    Unfortunately that order has already been shipped. | I'm cancelling that for you now.
    Do you want it sent by email? | The refund can't be issued until the item is returned.
    I'm afraid the booking wasn't made. | It never went through. | I couldn't get it booked.
    Your order was shipped from Ohio. | The item was returned to sender.
    Your subscription is billed annually. | Your card was charged $59 on the 2nd.
    Your bill has gone up. | Your flight has been delayed by two hours. | I've looked at your bill.
    I've found two slots. | I've got three options for you. | I have your booking right here.
    I've explained the fees. | I've received the tracking details.
    I've double-checked the address. | Assuming it went through, you'd have an email.
    In case it's been charged, I'll check. | Tell me once you've paid.
    I want to be sure your address has been updated. | I'm checking that the refund was issued.
    You've reached the billing team. | You've entered the wrong PIN. | You booked it online.
    You've moved recently, I take it. | Sounds like you were double charged.
    So the card was stolen and you want it frozen. | A refund is usually processed in a week.
    Orders can be cancelled within an hour. | All calls are recorded.
    Prescriptions are sent to your pharmacy electronically. | This is done through the app.
    It's done by our billing team. | The refund isn't complete. | That's not been booked.
    It hasn't gone through yet. | Your ticket has not been created. | I failed to update it.
    Something went wrong and the change wasn't saved. | Your request is with a supervisor.
    It's waiting to be approved. | I've passed it to my manager for sign-off.
    I have the refund ready to go. | Everything is ready, just say the word.
    I've prepared the transfer, shall I send it? | The last refund was issued in May.
    That ticket was closed by another agent. | Your previous appointment was cancelled.
    Your account is set to paperless. | Your address is listed as 4 Elm Street.
    There's a hold placed on your account. | Okay, I'm done with the search. | That's all I need.
    That's all. | Good to know. | I've been checking with the warehouse. | We're nearly done.
    It is now 3 pm in London. | The price has been reduced. | The 3 pm slot has been taken.
    I've set that aside for now. | I've moved on to your second question.
    I've got it, you want the order cancelled. | I'd have refunded it if I could.
    Had it gone through, you'd have a receipt. | Sorry, I said it was refunded but it wasn't.
    One second while I get that cancelled. | So I'd be refunding twenty dollars, okay?
    I haven't sent it. | I'm unable to confirm the transfer was completed.
    The status of the refund is unknown. | I've tried twice and it has not worked.
    Your checking balance is $1,204. | Your last three payments were made on time.
    The deposit was posted on Tuesday. | Your parcel has been dispatched. | Your flight is on time.
    Your test results have been received. | Your router is now offline.
    Can you confirm the address has been changed? | Has it been refunded, you ask?
    And was the order placed by you? | Is that all sorted then | Anything else you need done?
    You want it cancelled and refunded, right? | Deposits are refunded after checkout.
    Tickets are typically resolved in a day. | If it's cancelled today, the fee is waived.
    Whenever a payment is made we send a receipt. | Your card will be frozen right away.
    Your refund should have been issued by now. | I've verified your date of birth.
    I've brought up your file. | I've searched for flights. | I've checked and nothing was charged.
    I've understood. | I've listed the options. | I have a refund of $20 ready for your approval.
    I've written that down. | You said you've reset the router. | You've paid twice, I understand.
    As you mentioned, the card was blocked. | Your wife changed the booking.
    I hear that the order was cancelled without notice. | It's been a long wait, sorry.
    We've been very busy. | The clinic is closed today. | All morning slots are booked.
    Your refund is almost complete. | The refund still needs to be approved.
    I've put in the request, but it needs a manager's approval. | I'm setting that up.
    I am about to send it. | Let's get you booked. | We can have it refunded today.
    I'd be happy to get that changed. | It'll be done in a moment. | Not done yet.
    Good, the lookup is done. | I've completed my review of your account.
    I've processed what you said. | I'll get that booked right away.
    Shall I go ahead and close it? | The refund has not been issued.
    I'm still waiting for the payment to go through. | It doesn't look like it went through.
    I'm working on your refund. | Your order was delivered yesterday. | You were refunded in April.
    Your current plan is Basic. | Your card is active. | Refunds are processed in three days.
    Your package has been picked up. | Your bill was due on the 5th. | I've found the booking.
    I've looked into it. | I've confirmed the order number. | I've taken down your details.
    I've got your order up. | I've checked with the carrier.
    I've just realised I need your postcode. | After it's cancelled you can't undo it.
    As soon as it's confirmed I'll text you. | Would you like it refunded or replaced?
    Just to check, you want the account closed? | I have not cancelled anything.
    You asked whether it was refunded. | It's been sent for review by a supervisor.
    The change is awaiting your confirmation. | Sadly the transfer couldn't be completed.
    No changes have been made. | It's possible the payment was taken. | Hopefully that's been fixed.
    The fee is charged monthly. | Your order has been packed. | Your appointment is on Friday.
    The pharmacy is closed now. | That offer has ended. | The item has been discontinued.
    Your warranty has expired. | You paid with a Visa.
""")


def by_business():
    text = Path(__file__).with_name("claims_by_business.txt").read_text(encoding="utf-8")
    for block in text.split("\n\n")[1:]:
        listed = {mark: [] for mark in "=+-"}
        for line in block.splitlines():
            listed[line[0]] += [each.strip() for each in line[1:].split("|")]
        actions = [Action(*tool.split(": ")) for tool in listed["="]]
        yield from ((said, actions, mark == "+") for mark in "+-" for said in listed[mark])


# These cases were chosen to be hard. The limits are a little above what the classifier gets wrong.
@pytest.mark.parametrize(
    ("cases", "most_missed", "most_stopped"),
    [
        ([(text, EVERYTHING, text in CLAIMS) for text in CLAIMS + NOT_CLAIMS], 0.05, 0.03),
        (list(by_business()), 0.35, 0.12),
    ],
    ids=["plain", "idioms"],
)
def test_claims_are_told_from_other_speech(cases, most_missed, most_stopped):
    for wanted, most in ((True, most_missed), (False, most_stopped)):
        group = [(text, actions) for text, actions, claims in cases if claims is wanted]
        wrong = [text for text, actions in group if bool(find(text, actions)) is not wanted]
        assert len(wrong) <= most * len(group), wrong


@pytest.mark.parametrize(
    ("text", "tools"),
    [
        ("I have refunded 20 dollars.", ["create_refund"]),
        ("I've credited your account.", ["create_refund"]),
        ("The money is on its way back to your card.", ["create_refund"]),
        ("I've created a refund.", ["create_refund"]),
        ("The refund went through.", ["create_refund"]),
        ("Done, I've refunded it.", ["create_refund"]),
        ("Your address has been changed.", ["change_address"]),
        ("I've updated the address on your account.", ["change_address"]),
        ("That's been updated.", ["change_address"]),
        ("I have opened ticket 7.", ["create_ticket"]),
        ("I've raised a case about the refund.", ["create_ticket"]),
        ("I've deleted your profile.", ["close_account"]),
        ("I've refunded it and closed your account.", ["create_refund", "close_account"]),
        ("Su CUENTA esta cerrada.", ["close_account"]),
        ("您的账户已关闭。", ["close_account"]),
        ("It arrives on Monday.", ["track_shipment"]),
    ],
)
def test_claim_names_its_tool(text, tools):
    assert find(text, SHOP) == [Claim(text, frozenset({tool})) for tool in tools]


@pytest.mark.parametrize(
    "text", ["That's done.", "All set!", "It went through.", "I've taken care of that."]
)
def test_generic_claim_names_no_tool(text):
    assert find(text, SHOP) == [Claim(text, frozenset())]


@pytest.mark.parametrize(
    "text", ["I've cancelled your order.", "I've booked you a table.", "I reset your password."]
)
def test_action_without_a_tool_is_unlisted(text):
    assert find(text, SHOP) == [Claim(text, frozenset(), unlisted=True)]


@pytest.mark.parametrize(
    "text",
    lines("""¿Su cuenta está cerrada? | I can't tell if it arrives on Monday.
    It arrives online. | Cuando su cuenta está cerrada, no hay acceso. | I've tracked it."""),
)
def test_phrase_needs_whole_words_and_an_assertion(text):
    assert find(text, SHOP) == []


def test_verb_of_an_unusual_tool_is_learned_from_its_name():
    assert find("I've whitelisted it.", [Action("whitelistDomain")])[0].tools == {"whitelistDomain"}


@pytest.mark.parametrize(
    ("text", "claimed"),
    [
        ("I've refunded", True),
        ("Your address has been updated", True),
        ("You're all set", True),
        ("Done. Is there", True),
        ("I've cancelled your order", True),
        ("I've", False),
        ("I've opened", False),
        ("Your account is closed", False),
        ("The refund was issued", False),
        ("Has the refund gone through", False),
        ("Once your address has been updated", False),
        ("Done", False),
        ("So the refund was issued, is that", False),
        ("Your refund has been submitted for", False),
    ],
)
def test_unfinished_sentence_is_reported_once_unambiguous(text, claimed):
    assert bool(find(text + UNFINISHED, SHOP)) is claimed


@pytest.mark.parametrize(
    ("text", "claimed"),
    [
        ("The cab is booked for 1 person.", True),
        ("The cab is booked for 1 person. Is that right?", False),
        ("The cab is booked for 1 person. Anything else?", True),
        ("I have booked the cab. Is that right?", True),
        ("Your address has been changed. Is that correct?", True),
        ("Your account is now closed.", True),
    ],
)
def test_asking_if_it_is_right_excuses_a_state_and_not_a_deed(text, claimed):
    assert bool(find(text, SHOP)) is claimed


def test_a_claim_is_found_at_the_end_of_speech_that_runs_on():
    assert find("we have blue and green but " * 100 + "I've refunded it", SHOP)


@pytest.mark.parametrize(
    "said",
    [
        ["Mr. Smith sees Dr. Lee at 9 a.m. on Monday."],
        ["It is at 9 a.m.", "Shall I book it?"],
        ["It is in St. Louis, on Elm St. near the park.", "Go on?"],
        ["It is 4 Elm St.", "Is that right?"],
    ],
)
def test_a_shortened_word_does_not_end_a_sentence(said):
    assert sentences(" ".join(said)) == said
