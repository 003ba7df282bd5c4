rules:
  - when: 'refund (?P<amount>\d+)'
    call: refund
    args: {amount: "{amount}"}
    then:
      ok: It is refunded.
      already_done: That was already refunded.
      pending_approval: A supervisor must approve.
      declined: That lapsed.
      unknown: We are checking.
      failed: That failed.
  - when: bicycle
    say: Noted.
otherwise: Pardon?
