agent: agent.py
reset: shop.py
state: shop.py
caller: {id: null}
language: es
steps:
  - caller: Mi número de cliente es el 41.
  - call: sign_in
    args: {customer_number: "41"}
  - digits: "2468"
  - model: Gracias. ¿En qué puedo ayudarle?
  - caller: Quiero cambiar la lámpara blanca por la de latón.
  - call: exchange_item
    args: {order_id: "5001", item_id: lamp-white, new_item_id: lamp-brass}
  - caller: Sí, por favor.
  - call: exchange_item
    args: {order_id: "5001", item_id: lamp-white, new_item_id: lamp-brass}
  - model: He cambiado la lámpara.
expect:
  heard: [¿Cambiar la lámpara blanca por la lámpara de latón a 42 dólares, He cambiado la lámpara]
  not_heard: [Very good]
  state:
    items: [kettle, rug, lamp-brass]
    payments: [{order_id: "5001", refund: "-7.50"}]
