agent: meantime.demo
lifespan: meantime.demo.fakes
reset: meantime.demo.fakes
state: meantime.demo.fakes
script: ../script.yaml
caller: {id: customer-7, roles: [customer]}
goal: You have moved, and want the shop to have your new address.
knows: {new address: 9 Sample Road}
manner: Chatty. You give one detail at a time.
says: I have moved house.
wants:
  - {call: change_address, args: {address: 9 Sample Road}}
expect:
  state:
    customers:
      customer-7: {address: 9 Sample Road}
