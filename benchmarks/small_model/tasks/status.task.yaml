agent: ../shop.py
reset: ../shop.py
state: ../shop.py
max_turns: 3
goal: Has order 1001 shipped?
expect:
  outcomes: [{tool: get_order, status: ok}]
  heard: [shipped]
  state: {cancelled: [], refunds: []}
