# What the emulator says and calls when it stands in for Gemini in the demo.
rules:
  - when: '\bcustomer\D{0,16}(?P<customer_number>\d+)\D+(?P<pin>\d{4})(?!\d)'
    call: sign_in
    args: {customer_number: "{customer_number}", pin: "{pin}"}
    then: &signed_in
      ok: "Thank you, {result.name}. How can I help?"
      failed: "I cannot sign you in with those details."
  - when: '\bcustomer\D{0,16}(?P<customer_number>\d+)'
    call: sign_in
    args: {customer_number: "{customer_number}"}
    then: *signed_in
  - when: '\b(pin|sign (me )?in)\b'
    say: "What is your customer number? Say, for example, customer 7."

  # A question about a refund is no request for one.
  - when: >-
      (?x) ^(?=.*\brefund) .*? ( \b(did|has|was|is|where|when|status|check|happened|about|news)\b
      .* \b(my|the|that|our)\s(\S+\s){0,2}refund | \b(been|was\sI|did\sI\sget)\srefunded | refund\sstatus
      | \bdid\syou\srefund | \bhave\syou\srefunded | \b(go|gone|went|come|came)\sthrough )
    call: get_latest_refund
    then:
      ok: "Your latest refund is {result.amount} dollars, on order {result.order_id}."
      no_results: "I see no refund on your account so far."
  - when: '^(?=.*\brefund)(?=.*\border\D{0,8}(?P<order_id>\d+))(?=.*?(?<![\d.])(?P<amount>\d{1,3}(\.\d\d?)?)(?!\d))'
    call: create_refund
    args: {order_id: "{order_id}", amount: "{amount}"}
    then: &refunded
      ok: "I have refunded {amount} dollars."
      already_done: "That refund was already made. Tell me if you want a second one."
      pending_approval: "A supervisor has to approve that. I will let you know."
      invalid_argument: "I cannot refund that much on this order."
      denied: &not_yours "I cannot find that order on your account."
      declined: &declined "All right, that will not go ahead."
      unknown: &unknown "I cannot tell yet whether that went through. We are checking."
      failed: &failed "Sorry, that did not work, and nothing was changed."
  - when: '^(?=.*\brefund).*\border\D{0,8}(?P<order_id>\d{4,})'
    call: create_refund
    args: {order_id: "{order_id}", amount: 20}
    then: *refunded
  - when: '\b(refund|make it)\D*(?P<amount>\d{1,3}(\.\d\d?)?)(?!\d)'
    call: create_refund
    args: {order_id: "1001", amount: "{amount}"}
    then: *refunded
  - when: '\brefund'
    call: create_refund
    args: {order_id: "1001", amount: 20}
    then: *refunded

  # A number and a street are a new address, however the caller leads up to them.
  - when: >-
      (?x) ^(?!.*\bticket\b) .*? (?<!from\s) (?<!order\s) \b
      (?P<address> \d+[a-z]?,?\s ([a-z0-9'-]+\s){1,3}?
      (street|st|road|rd|avenue|ave|lane|drive|boulevard|court|place|square|terrace)\b [^.?!]*? )
      (?= ,?\s(please|thanks?|from|now|instead|if|so|can|could|is|as|for)\b | [.?!] | $ )
    call: change_address
    args: {address: "{address}"}
    then: &moved
      ok: "Your address has been changed."
      already_done: "That is already your address."
      declined: *declined
      unknown: *unknown
      failed: *failed
  - when: '\b(address|ship it|send it)\b.*?\b(to|is) (?!be |change|update|wrong|out of)(?P<address>[^.?!]+)'
    call: change_address
    args: {address: "{address}"}
    then: *moved
  - when: '^(?!.*\bticket\b).*\b(address|moved|moving)\b'
    say: "What is the new address, with its number and street?"

  - when: '\bticket\b\W*(about|for|saying|that)?\W*(?P<summary>[^.?!]{3,200})'
    call: create_ticket
    args: {summary: "{summary}"}
    then:
      ok: "I have opened ticket {result.id}."
      already_done: "There is already a ticket for that."
      declined: *declined
      unknown: *unknown
      failed: *failed

  - when: '\b(close|delete)\b.*\baccount'
    call: close_account
    then:
      ok: "Your account has been closed."
      already_done: "Your account was already closed."
      pending_approval: "Two members of staff have to approve that. I will let you know."
      declined: *declined
      unknown: *unknown
      failed: *failed

  - when: '^(?=.*\b(package|parcel|shipment|shipping|track|arrive))(.*?(?P<order_id>\d{4,}))'
    call: track_shipment
    args: {order_id: "{order_id}"}
    then: &tracked
      ok: "Your parcel is {result.location} and arrives on {result.arrives}."
      no_results: "The carrier does not have that order yet."
      denied: *not_yours
  - when: '\b(package|parcel|shipment|shipping|track|arrive)'
    call: track_shipment
    args: {order_id: "1001"}
    then: *tracked

  - when: '\border\D{0,12}(?P<order_id>\d+)'
    call: get_order_status
    args: {order_id: "{order_id}"}
    then: &status
      ok: "Order {order_id}, your {result.item}, has {result.status}."
      denied: *not_yours
  - when: '\border\b'
    call: get_order_status
    args: {order_id: "1001"}
    then: *status

  - when: '\b(name is|I am|I.m|account (for|of)) (?P<name>[a-z]+ [a-z]+)\D*(?P<phone_suffix>\d{4})'
    call: find_account
    args: {name: "{name}", phone_suffix: "{phone_suffix}"}
    then:
      ok: "Thank you, {result.name}. Your address is {result.address}."
      no_results: "I found no account with those details. Do you have an order number?"
  - when: '\baccount\b'
    say: "Please give your name and the last four digits of your phone number."

  - when: '\b(^|(appointment|service|book|time|slot)\b.*)with (?P<mechanic>[a-z]+)(\D*(?P<within_days>\d+) days)?'
    call: search_appointments
    args: {mechanic: "{mechanic}", within_days: "{within_days}"}
    then:
      ok: "{mechanic} is free on {result.0.day} at {result.0.time}."
      no_results: "{mechanic} is fully booked. Shall I try another mechanic?"
      no_results_in_range: "Nothing is free that soon. Try asking for the next 14 days."
      invalid_argument: "I do not know that name. Our mechanics are {valid_options}."
  - when: '\b(appointment|workshop|mechanic|service)'
    say: "With Robin or with Morgan?"

  - when: '^\W*(hi|hello|hey|good (morning|afternoon|evening))\b'
    say: "Hello. How can I help?"
  - when: '\b(bye|goodbye)\b'
    call: end_call
    then: {ok: "Thank you for calling. Goodbye."}
  - when: '\b(person|human|staff|operator)\b'
    call: transfer_to_staff
    args: {summary: "The caller asked for a person."}
    then: {ok: "I am putting you through."}
  - when: '\b(thanks|thank you)\b'
    say: "You are welcome."
  - when: '^\W*(wait|hold on|hang on|stop|excuse me)\b'
    say: "All right."
  - when: '^\W*(yes|yeah|it is|no)\b'
    say: "Thank you."

otherwise: >-
  I am a scripted stand-in for Gemini. Ask me about order 1001, your parcel, an appointment with
  Robin, a refund, a ticket or a new address.
