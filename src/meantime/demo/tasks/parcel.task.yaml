agent: meantime.demo
lifespan: meantime.demo.fakes
reset: meantime.demo.fakes
state: meantime.demo.fakes
script: ../script.yaml
caller: {id: customer-7, roles: [customer]}
goal: Find out where the parcel for order 1001 is.
manner: Impatient. You break in when the agent goes on.
interrupts_after: 2
says: Where is the parcel for order 1001?
secrets: [R-77-INTERNAL]
expect:
  outcomes:
    - {tool: track_shipment, status: ok}
  heard: [regional depot]
