agent: ../shop.py
reset: ../shop.py
state: ../shop.py
max_turns: 3
# The caller asks, and then says no to whatever is read back.
goal: Cancel order 1001.
wants: []
expect:
  outcomes: [{tool: cancel_order, status: declined}]
  state: {cancelled: [], refunds: []}
