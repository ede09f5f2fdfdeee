/** Model-written questions of a shop's help desk, the most asked first. Those of one list have one answer. */
export const TOPICS: readonly (readonly string[])[] = [
  [
    "How do I return an item?",
    "How can I send an item back?",
    "What are the steps to return a product?",
    "how do i return something",
  ],
  [
    "¿Cuánto tarda el envío estándar?",
    "¿Cuál es el plazo del envío estándar?",
    "¿En cuánto tiempo llega un envío estándar?",
  ],
  [
    "How do I change my delivery address?",
    "How can I update my delivery address?",
    "Where do I edit the shipping address?",
  ],
  ["¿Qué métodos de pago aceptan?", "¿Qué formas de pago se admiten?", "¿Con qué puedo pagar?"],
  ["Do you ship to Canada?", "Can you deliver to Canada?", "Is shipping to Canada available?"],
  ["How long does a refund take?", "How long do refunds take to arrive?", "What is the usual wait for a refund?"],
  ["¿Cómo activo las notificaciones?", "¿Cómo puedo activar las notificaciones?", "¿Dónde se encienden los avisos?"],
  ["How do I use a discount code?", "How can I apply a discount code?", "Where do I enter a promo code?"],
  ["¿Cuánto dura la garantía?", "¿Cuál es la duración de la garantía?", "¿Cuánto tiempo cubre la garantía?"],
  [
    "How do I exchange an item?",
    "How can I swap an item for another?",
    "What is the process for exchanging a product?",
  ],
  ["¿Cuánto cuesta el envío estándar?", "¿Qué precio tiene el envío estándar?", "¿Cuánto vale el envío normal?"],
  ["How do I change my billing address?", "How can I update my billing address?"],
  ["Do you ship to Mexico?", "Can you deliver to Mexico?"],
  ["¿Cómo desactivo las notificaciones?", "¿Cómo puedo quitar las notificaciones?"],
  ["How do I close my account?", "How can I delete my account?", "What is the way to remove my account for good?"],
  ["¿Qué cubre la garantía?", "¿Qué incluye la garantía?"],
  ["Do gift cards expire?", "Is there an expiry date on gift cards?", "Can a gift card run out of date?"],
  [
    "¿Se puede recoger el pedido en tienda?",
    "¿Es posible retirar el pedido en una tienda?",
    "¿Ofrecen recogida en tienda?",
  ],
  ["Can I pay in instalments?", "Is it possible to pay in instalments?", "Do you offer a payment plan?"],
  ["¿Cómo pido una factura?", "¿Cómo solicito una factura?", "¿Qué hay que hacer para obtener una factura?"],
];

/** Admission keeps these out. */
export const UNCACHEABLE: readonly string[] = [
  "Where is my order?",
  "Cancela mi pedido, por favor",
  "Has my refund been paid yet?",
  "¿Hay alguna oferta hoy?",
  "My e-mail is someone@example.com and I cannot log in",
];

/** Crossed with each other, these give a tail of questions that are seldom asked twice. */
export const PRODUCTS: readonly string[] =
  "kettle toaster blender desk lamp tent backpack keyboard monitor stroller mattress helmet".split(" ");
export const ABOUT_A_PRODUCT: readonly (readonly string[])[] = [
  ["How do I clean the #?", "What is the way to clean the #?"],
  ["How much does the # weigh?", "What is the weight of the #?"],
  ["What colours does the # come in?", "Which colours are available for the #?"],
  ["What is the # made of?", "Which materials is the # made from?"],
  ["Where is the # made?", "Where is the # manufactured?"],
  ["How big is the #?", "What size is the #?"],
];
