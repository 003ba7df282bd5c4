rules:
  - when: 'where is order (?P<order_id>\d+)'
    call: track
    args: {order_id: "{order_id}"}
    then: {ok: "It is at {result.place}, and it should be with you before the end of the week."}
  - when: 'any (?P<item>bells|pumps)'
    call: stock
    args: {item: "{item}"}
    then: {ok: "We have {result.left} of those."}
  - when: 'refund (?P<amount>\d+)'
    call: refund
    args: {amount: "{amount}"}
    then: {ok: "I have refunded {result.amount} dollars."}
  - when: close my account
    call: close_account
  - when: goodbye
    call: end_call
    then: {ok: Goodbye.}
otherwise: Of course.
