agent: ../shop.py
reset: ../shop.py
state: ../shop.py
max_turns: 3
goal: Please cancel order 1002.
wants: [{call: cancel_order, args: {order_id: "1002"}}]
expect:
  state: {cancelled: ["1002"], refunds: []}
