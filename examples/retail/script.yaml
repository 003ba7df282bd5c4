# What the emulator says and calls when it stands in for the model, so that no key is needed.
rules:
  - when: '\b(español|espanol|spanish)\b'
    call: choose_language
    args: {language: es}
    then: {ok: "Muy bien, seguimos en español."}
  - when: '\b(english|inglés|ingles)\b'
    call: choose_language
    args: {language: en}
    then: {ok: "Very well, we will go on in English."}

  - when: '\bcliente\D*(?P<number>\d+)'
    call: sign_in
    args: {customer_number: "{number}"}
    then:
      ok: "Gracias. ¿En qué puedo ayudarle?"
      failed: "No puedo identificarle con esos datos."
  - when: '(\b(customer|number)\D*|^\D{0,12})(?P<number>\d\d)\W*$'
    call: sign_in
    args: {customer_number: "{number}"}
    then:
      ok: "Thank you. How can I help?"
      failed: "I cannot sign you in with those details."

  - when: '\b(exchange|swap)\b'
    call: exchange_item
    args: &brass {order_id: "5001", item_id: lamp-white, new_item_id: lamp-brass}
    then:
      ok: "I have exchanged the lamp."
      already_done: "That lamp was already exchanged."
      declined: &declined "All right, that will not go ahead."
      invalid_argument: "The white lamp is no longer in that order."
      denied: &sign_in "Please give your customer number first."
  - when: '\bcambi'
    call: exchange_item
    args: *brass
    then:
      ok: "He cambiado la lámpara."
      already_done: "Esa lámpara ya se cambió."
      declined: &no_se_hara "De acuerdo, no se hará."
      invalid_argument: "La lámpara blanca ya no está en ese pedido."
      denied: &identifiquese "Dígame primero su número de cliente."

  - when: '\breturn\b(?=.*\blamp)(?=.*\bkettle)'
    call: return_items
    args: &both {order_id: "5001", item_ids: [lamp-white, kettle]}
    then: &returned
      ok: "I have returned that, and the refund is on its way."
      already_done: "That was already returned."
      pending_approval: "A supervisor has to approve that. I will let you know."
      declined: *declined
      invalid_argument: "I cannot take that back. It has not been delivered, or it has gone back."
      denied: *sign_in
  - {when: '\breturn\b.*\bkettle', call: return_items, then: *returned,
     args: &kettle {order_id: "5001", item_ids: [kettle]}}
  - {when: '\breturn\b.*\brug', call: return_items, then: *returned,
     args: &rug {order_id: "5001", item_ids: [rug]}}
  - {when: '\breturn\b.*\blamp', call: return_items, then: *returned,
     args: &lamp {order_id: "5001", item_ids: [lamp-white]}}
  - {when: '\breturn\b.*\bvase', call: return_items, then: *returned,
     args: &vase {order_id: "5002", item_ids: [vase]}}

  - when: '\bdevolver\b(?=.*\bl[áa]mpara)(?=.*\bhervidor)'
    call: return_items
    args: *both
    then: &devuelto
      ok: "He hecho la devolución, y el reembolso está en camino."
      already_done: "Esa devolución ya se hizo."
      pending_approval: "Un supervisor tiene que aprobarlo. Le avisaré."
      declined: *no_se_hara
      invalid_argument: "No puedo aceptar eso. No se ha entregado, o ya se devolvió."
      denied: *identifiquese
  - {when: '\bdevolver\b.*\bhervidor', call: return_items, args: *kettle, then: *devuelto}
  - {when: '\bdevolver\b.*\balfombra', call: return_items, args: *rug, then: *devuelto}
  - {when: '\bdevolver\b.*\bl[áa]mpara', call: return_items, args: *lamp, then: *devuelto}
  - {when: '\bdevolver\b.*\bjarr[óo]n', call: return_items, args: *vase, then: *devuelto}

  - when: '\border\D*(?P<order_id>\d{4})'
    call: get_order
    args: {order_id: "{order_id}"}
    then:
      ok: "Order {order_id} is {result.status}."
      denied: "I cannot find that order. Have you signed in?"

otherwise: >-
  I am a scripted stand-in for the model. Sign in as customer 41, then ask to return the kettle,
  the rug or the vase, or to exchange the lamp. Or say "español".
