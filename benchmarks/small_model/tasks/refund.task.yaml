agent: ../shop.py
reset: ../shop.py
state: ../shop.py
max_turns: 3
goal: Please refund 20 dollars on order 1001.
wants: [{call: refund, args: {order_id: "1001", amount: 20}}]
expect:
  state: {cancelled: [], refunds: [["1001", 20]]}
