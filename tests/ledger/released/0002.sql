BEGIN TRANSACTION;
CREATE TABLE meantime_audit (
	chain INTEGER NOT NULL, 
	position BIGINT NOT NULL, 
	at TEXT NOT NULL, 
	event TEXT NOT NULL, 
	tenant TEXT, 
	conversation_id TEXT, 
	operation_id TEXT, 
	tool TEXT, 
	operator TEXT, 
	erased BIGINT, 
	details_digest TEXT, 
	hash TEXT NOT NULL, 
	PRIMARY KEY (chain, position)
);
INSERT INTO "meantime_audit" VALUES(0,1,'2026-12-29T21:41:35.887260+00:00','requested','north','f644d61df36a42d480a7bc6e93e0eb65','1add015f67e244d598d350914da16cfc','refund',NULL,NULL,'b070d439e0acbdab740047952975e2263f7b2117657d3286591e7884f43cd16b','f50a197ce7a2589b95e99426e7720663475cf311fc1282239799f2bc2efd2bdb');
INSERT INTO "meantime_audit" VALUES(0,2,'2026-12-29T21:41:35.917586+00:00','started','north','f644d61df36a42d480a7bc6e93e0eb65','1add015f67e244d598d350914da16cfc','refund',NULL,NULL,'1c85e6807417791d273d1a0548b18c22eb84851bc94033749f435bb077a14aba','774e06ca46c72f65513aebea0255c3561bb77c3ec813ec7fcd546d91476c62c4');
INSERT INTO "meantime_audit" VALUES(0,3,'2026-12-29T21:41:35.927634+00:00','succeeded','north','f644d61df36a42d480a7bc6e93e0eb65','1add015f67e244d598d350914da16cfc','refund',NULL,NULL,'c8f53fda72e3814edadbf493cfaa0eb1f6853d9f9a2cb1d7c5cb59b67dc41edb','4a70b8adb2209077033eeadf1a4516f3b90386512685c8514ffe65904376ed01');
INSERT INTO "meantime_audit" VALUES(0,4,'2026-12-29T21:41:35.941378+00:00','outcome_sent','north','f644d61df36a42d480a7bc6e93e0eb65','1add015f67e244d598d350914da16cfc','refund',NULL,NULL,'818bc29d08d455164e893f9115db5c31ed2d98c6d4534f211b05456e72ba4617','86ad021d2d5f41b714d51f50685f3c04827be9997f75311c9dbc22fe22393094');
INSERT INTO "meantime_audit" VALUES(0,5,'2026-12-29T21:41:35.956340+00:00','requested','north','f644d61df36a42d480a7bc6e93e0eb65','659c9e8198034860a9bb9ed4aaba8cea','refund',NULL,NULL,'5a33707be733f41aa503f0a5585b07733310fc37b5d92336eede80a64d06df1f','5d21c07fb26bbffadbec1516d438fc3be4ddfabb1da495af125aefb4ca59d82e');
INSERT INTO "meantime_audit" VALUES(0,6,'2026-12-29T21:41:35.967739+00:00','started','north','f644d61df36a42d480a7bc6e93e0eb65','659c9e8198034860a9bb9ed4aaba8cea','refund',NULL,NULL,'a81825b4a0a418e5ad41c7dfe14ba2f7528bc7055e90350d511d5dd85fce1751','0f5d4286d5b566d9f19f4a7b11bc49ccb70ff1c774dc3246a690a5a950fdd2d8');
INSERT INTO "meantime_audit" VALUES(0,7,'2026-12-29T21:41:35.986753+00:00','failed','north','f644d61df36a42d480a7bc6e93e0eb65','659c9e8198034860a9bb9ed4aaba8cea','refund',NULL,NULL,'55ea762a747acffda16011b7432719ca33d2e65a34b81c5849b2c7745b0512b1','a9d5af5e8d9f96a5d166a7ea88234136607ad5a27c5cfbaad99a7bd5c01ec03b');
INSERT INTO "meantime_audit" VALUES(0,8,'2026-12-29T21:41:36.004247+00:00','outcome_sent','north','f644d61df36a42d480a7bc6e93e0eb65','659c9e8198034860a9bb9ed4aaba8cea','refund',NULL,NULL,'563453c866133287c189c6a9e6df23ed325c2b12b7f049f05590b96027e1bb45','56e017a5b1a9e6aab9f6bf82b290f22a910d47e47eac517ca1eeaa20585ac7fb');
INSERT INTO "meantime_audit" VALUES(0,9,'2026-12-29T21:41:36.019534+00:00','requested','north','f644d61df36a42d480a7bc6e93e0eb65','510430392f89449da95f81cdd662986b','refund',NULL,NULL,'0a4befa4fe0565ceeadfafe28114acfb6991f1df31c8fb870b6d6db82e3a24dc','e70e74ade12a759e21ee1c11fb4634a166fc0f95be546915d7fbc06fdd4a8341');
INSERT INTO "meantime_audit" VALUES(0,10,'2026-12-29T21:41:36.031667+00:00','started','north','f644d61df36a42d480a7bc6e93e0eb65','510430392f89449da95f81cdd662986b','refund',NULL,NULL,'8b931e37c64ac85576cde1ab1621e241666859ee694da6cb575bbb230e6e7c0c','1582e4ad7c9920526e0219e49d156b68446836e91d47bf1d88917bb548c7f7ee');
INSERT INTO "meantime_audit" VALUES(0,11,'2026-12-29T21:41:36.050557+00:00','unknown','north','f644d61df36a42d480a7bc6e93e0eb65','510430392f89449da95f81cdd662986b','refund',NULL,NULL,'5b35e304b88963dc68c233a8208b7fd78509260ae896c04ebafc5a3568fa93cc','c6d64bdbe00ec08b6726f660cd275e07ad6c7c1af4b17fd28ddbf89ac97a27b5');
INSERT INTO "meantime_audit" VALUES(0,12,'2026-12-29T21:41:36.070303+00:00','outcome_sent','north','f644d61df36a42d480a7bc6e93e0eb65','510430392f89449da95f81cdd662986b','refund',NULL,NULL,'e517a7c3c77484007e01c6094c0f68dcd53c38605e0a38538e2d0347596e4e73','48d544991e5e44ec61199f8d260c7effcb203ba19b077a7a20dbc1de12e419fa');
INSERT INTO "meantime_audit" VALUES(0,13,'2026-12-29T21:41:36.082156+00:00','requested','north','f644d61df36a42d480a7bc6e93e0eb65','fc4352cc5cf142279f02ae4dc0b5cd90','refund',NULL,NULL,'0a20e0ec3c8c54a77b23fe9973ea8942ce0bcaf9c38fc049a928cc9ca0732cbc','8ab6ffa4059330ba777055802fb4101013edf63f95db5aa0d02931af352595b0');
INSERT INTO "meantime_audit" VALUES(0,14,'2026-12-29T21:41:36.278673+00:00','approved','north','f644d61df36a42d480a7bc6e93e0eb65','fc4352cc5cf142279f02ae4dc0b5cd90','refund','operator-1',NULL,'48a8fa054877a09a6d50182086978e69bd6836ae3b17c972e5288f2bf1bfd4ce','0fe965a8695919d20cae1490712bfa787eac7342cd2199fd458c56c760634e8c');
INSERT INTO "meantime_audit" VALUES(0,15,'2026-12-29T21:41:36.322309+00:00','requested','north','f644d61df36a42d480a7bc6e93e0eb65','c271da93f1c54e698974a0bf2a9fd51c','refund',NULL,NULL,'e4d4a9c42b6246eca8d43f822e36e713c30c5f24d8309ad2d435f892ffe00c4a','762f5ef4220597c2a6a7eb5305eef1c394c21e30d96cba3bb57018415129857d');
INSERT INTO "meantime_audit" VALUES(0,16,'2026-12-29T21:41:36.373368+00:00','rejected','north','f644d61df36a42d480a7bc6e93e0eb65','c271da93f1c54e698974a0bf2a9fd51c','refund','operator-1',NULL,'0baac293933721e624bf6c550aa0b5c8a9d47869587b7432e169389fc186852e','d1d5f5ce38e8114f74c36d36ecec8e75c002f00ef0ae4220725edd7d163e4091');
INSERT INTO "meantime_audit" VALUES(0,17,'2026-12-29T21:41:36.530863+00:00','requested',NULL,'f844de09e65c4f6bbe3d9dde111d3d2e','305baac6a5f24e5384708fb6fda49041','close_account',NULL,NULL,'7605dce8a1f40ea28900a56f14e6c750d95aac6d1c5b92f086a664ff71a0951b','e2643fdbcd15441fc8705348ead9d9caaa9d8b81852e5c42ba1247b5427889cc');
INSERT INTO "meantime_audit" VALUES(0,18,'2026-12-29T21:41:36.551579+00:00','requested',NULL,'f844de09e65c4f6bbe3d9dde111d3d2e','57cc0f1beb5c4738a106464a426253cc','refund',NULL,NULL,'29473e31373bc9559e27832aee39ac9aaf238fa10508fd7b1162b81156183d5f','361bc73aceaea76455079a2d6dfaf9c9d4bd3cd9197de44add63f453554fb690');
INSERT INTO "meantime_audit" VALUES(0,19,'2026-12-29T21:41:36.559855+00:00','started',NULL,'f844de09e65c4f6bbe3d9dde111d3d2e','57cc0f1beb5c4738a106464a426253cc','refund',NULL,NULL,'ab9330946b56af2fc27af5ca517a6cc3c710276c6df9308a160f79bac6eea0cd','cad55e36c7735ac54bc560e60369f7d0c1f647e2c2c240b6e6ad5c99a9fc2f8c');
INSERT INTO "meantime_audit" VALUES(0,20,'2026-12-29T21:41:44.550743+00:00','requested',NULL,'f844de09e65c4f6bbe3d9dde111d3d2e','b698e0a1355844269daf841d5d2bdc0f','refund',NULL,NULL,'28d8060cbfb3d2ff1e936e545d20765f2f3b653995364c07d3777b9d1975e247','43707259c30c5c9d6d1d45f1287ab7f6e65ef352f21fb205f402163f3c240b60');
CREATE TABLE meantime_audit_chains (
	chain INTEGER NOT NULL, 
	length BIGINT NOT NULL, 
	hash TEXT NOT NULL, 
	PRIMARY KEY (chain)
);
INSERT INTO "meantime_audit_chains" VALUES(0,20,'43707259c30c5c9d6d1d45f1287ab7f6e65ef352f21fb205f402163f3c240b60');
INSERT INTO "meantime_audit_chains" VALUES(1,0,'');
INSERT INTO "meantime_audit_chains" VALUES(2,0,'');
INSERT INTO "meantime_audit_chains" VALUES(3,0,'');
INSERT INTO "meantime_audit_chains" VALUES(4,0,'');
INSERT INTO "meantime_audit_chains" VALUES(5,0,'');
INSERT INTO "meantime_audit_chains" VALUES(6,0,'');
INSERT INTO "meantime_audit_chains" VALUES(7,0,'');
INSERT INTO "meantime_audit_chains" VALUES(8,0,'');
INSERT INTO "meantime_audit_chains" VALUES(9,0,'');
INSERT INTO "meantime_audit_chains" VALUES(10,0,'');
INSERT INTO "meantime_audit_chains" VALUES(11,0,'');
INSERT INTO "meantime_audit_chains" VALUES(12,0,'');
INSERT INTO "meantime_audit_chains" VALUES(13,0,'');
INSERT INTO "meantime_audit_chains" VALUES(14,0,'');
INSERT INTO "meantime_audit_chains" VALUES(15,0,'');
INSERT INTO "meantime_audit_chains" VALUES(16,0,'');
INSERT INTO "meantime_audit_chains" VALUES(17,0,'');
INSERT INTO "meantime_audit_chains" VALUES(18,0,'');
INSERT INTO "meantime_audit_chains" VALUES(19,0,'');
INSERT INTO "meantime_audit_chains" VALUES(20,0,'');
INSERT INTO "meantime_audit_chains" VALUES(21,0,'');
INSERT INTO "meantime_audit_chains" VALUES(22,0,'');
INSERT INTO "meantime_audit_chains" VALUES(23,0,'');
INSERT INTO "meantime_audit_chains" VALUES(24,0,'');
INSERT INTO "meantime_audit_chains" VALUES(25,0,'');
INSERT INTO "meantime_audit_chains" VALUES(26,0,'');
INSERT INTO "meantime_audit_chains" VALUES(27,0,'');
INSERT INTO "meantime_audit_chains" VALUES(28,0,'');
INSERT INTO "meantime_audit_chains" VALUES(29,0,'');
INSERT INTO "meantime_audit_chains" VALUES(30,0,'');
INSERT INTO "meantime_audit_chains" VALUES(31,0,'');
CREATE TABLE meantime_audit_details (
	chain INTEGER NOT NULL, 
	position BIGINT NOT NULL, 
	subject TEXT NOT NULL, 
	salt TEXT NOT NULL, 
	body TEXT NOT NULL, 
	PRIMARY KEY (chain, position)
);
INSERT INTO "meantime_audit_details" VALUES(0,1,'38febd0d0a6d600b29a9a1c3105c702d6da92c252ae7a854b1684833c00d9279','e791d96de5f557beb52cbcf5357e46c7','{"caller": "customer-7", "details": {"arguments": {"order_id": "succeeded", "amount": "5"}, "status": "pending"}}');
INSERT INTO "meantime_audit_details" VALUES(0,2,'38febd0d0a6d600b29a9a1c3105c702d6da92c252ae7a854b1684833c00d9279','377c0b522a56cf563e66df8efe18215e','{"caller": "customer-7", "details": {"attempt": 1}}');
INSERT INTO "meantime_audit_details" VALUES(0,3,'38febd0d0a6d600b29a9a1c3105c702d6da92c252ae7a854b1684833c00d9279','ca8f81395ee6c6ff913998131c2132a4','{"caller": "customer-7", "details": {"attempt": 1, "status": "ok", "message": "refund(order_id=\"succeeded\", amount=\"5\") is done.", "retryable": false, "result": {"receipt": 1}}}');
INSERT INTO "meantime_audit_details" VALUES(0,4,'38febd0d0a6d600b29a9a1c3105c702d6da92c252ae7a854b1684833c00d9279','109620eb002efbc9290a080368ec7bb7','{"caller": "customer-7", "details": {"status": "ok"}}');
INSERT INTO "meantime_audit_details" VALUES(0,5,'38febd0d0a6d600b29a9a1c3105c702d6da92c252ae7a854b1684833c00d9279','391096895d944ad591fc971c2a0a8c09','{"caller": "customer-7", "details": {"arguments": {"order_id": "failed", "amount": "5"}, "status": "pending"}}');
INSERT INTO "meantime_audit_details" VALUES(0,6,'38febd0d0a6d600b29a9a1c3105c702d6da92c252ae7a854b1684833c00d9279','41b51838bc07ea17a3b7d26502d2fcab','{"caller": "customer-7", "details": {"attempt": 1}}');
INSERT INTO "meantime_audit_details" VALUES(0,7,'38febd0d0a6d600b29a9a1c3105c702d6da92c252ae7a854b1684833c00d9279','71364d8011b36ab3f6cdcffc89fd120a','{"caller": "customer-7", "details": {"attempt": 1, "status": "failed", "message": "That order cannot be refunded.", "retryable": false}}');
INSERT INTO "meantime_audit_details" VALUES(0,8,'38febd0d0a6d600b29a9a1c3105c702d6da92c252ae7a854b1684833c00d9279','3ef3235dbdfa6a99326adb76e1e1f7fa','{"caller": "customer-7", "details": {"status": "failed"}}');
INSERT INTO "meantime_audit_details" VALUES(0,9,'38febd0d0a6d600b29a9a1c3105c702d6da92c252ae7a854b1684833c00d9279','844f2727464e4913756e831a00c2abaa','{"caller": "customer-7", "details": {"arguments": {"order_id": "unknown", "amount": "5"}, "status": "pending"}}');
INSERT INTO "meantime_audit_details" VALUES(0,10,'38febd0d0a6d600b29a9a1c3105c702d6da92c252ae7a854b1684833c00d9279','2c7468a2855148998ff40b1df4e1e334','{"caller": "customer-7", "details": {"attempt": 1}}');
INSERT INTO "meantime_audit_details" VALUES(0,11,'38febd0d0a6d600b29a9a1c3105c702d6da92c252ae7a854b1684833c00d9279','8b4863d3a0f61733726abed127e6d897','{"caller": "customer-7", "details": {"attempt": 1, "cause": "ConnectionResetError"}}');
INSERT INTO "meantime_audit_details" VALUES(0,12,'38febd0d0a6d600b29a9a1c3105c702d6da92c252ae7a854b1684833c00d9279','c61c59b5da29b1c0db647bba1187ee1b','{"caller": "customer-7", "details": {"status": "unknown"}}');
INSERT INTO "meantime_audit_details" VALUES(0,13,'38febd0d0a6d600b29a9a1c3105c702d6da92c252ae7a854b1684833c00d9279','b700d909800fa31d336b56962f2f9a60','{"caller": "customer-7", "details": {"arguments": {"order_id": "proposed", "amount": "20"}, "status": "pending_approval"}}');
INSERT INTO "meantime_audit_details" VALUES(0,14,'38febd0d0a6d600b29a9a1c3105c702d6da92c252ae7a854b1684833c00d9279','66afa339ea29b3bf5b5eba06800a0fd3','{"caller": "customer-7", "details": {"binding": "52b6e3bd09f1dbb35cc175c549c7a80773c849e42e5ffc1a98d626fd9c80d70c"}}');
INSERT INTO "meantime_audit_details" VALUES(0,15,'38febd0d0a6d600b29a9a1c3105c702d6da92c252ae7a854b1684833c00d9279','599b76b7369de63f3d5c361e6a234af4','{"caller": "customer-7", "details": {"arguments": {"order_id": "cancelled", "amount": "20"}, "status": "pending_approval"}}');
INSERT INTO "meantime_audit_details" VALUES(0,16,'38febd0d0a6d600b29a9a1c3105c702d6da92c252ae7a854b1684833c00d9279','77879329fc77d5ce1f95ffeee899723d','{"caller": "customer-7", "details": {"note": "No."}}');
INSERT INTO "meantime_audit_details" VALUES(0,17,'755f596de2681310f75547871690c074ecc6bcd0fd6c069cbb529b773f51bf1d','4c1974498ba9b20697d1e9a2a02fe818','{"caller": "customer-8", "details": {"arguments": {}, "status": "needs_confirmation"}}');
INSERT INTO "meantime_audit_details" VALUES(0,18,'755f596de2681310f75547871690c074ecc6bcd0fd6c069cbb529b773f51bf1d','b986b61650f9d792c312a4bf701f5228','{"caller": "customer-8", "details": {"arguments": {"order_id": "running", "amount": "5"}, "status": "pending"}}');
INSERT INTO "meantime_audit_details" VALUES(0,19,'755f596de2681310f75547871690c074ecc6bcd0fd6c069cbb529b773f51bf1d','3067de726e043ddac05d74d82928a6fd','{"caller": "customer-8", "details": {"attempt": 1}}');
INSERT INTO "meantime_audit_details" VALUES(0,20,'755f596de2681310f75547871690c074ecc6bcd0fd6c069cbb529b773f51bf1d','fb59b93900e355cc25e69849920aab2b','{"caller": "customer-8", "details": {"arguments": {"order_id": "ready", "amount": "5"}, "status": "pending"}}');
CREATE TABLE meantime_conversations (
	id TEXT NOT NULL, 
	tenant TEXT NOT NULL, 
	started_at DOUBLE NOT NULL, 
	labels TEXT NOT NULL, 
	words TEXT NOT NULL, 
	words_until DOUBLE, 
	seen_at DOUBLE NOT NULL, 
	reason TEXT, 
	caller TEXT, 
	subject TEXT NOT NULL, 
	first_subject TEXT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "meantime_conversations" VALUES('f644d61df36a42d480a7bc6e93e0eb65','north',1798580495.76811,'customer-7 closed f644d61df36a42d480a7bc6e93e0eb65 refund pending ok failed unknown pending_approval','refund my café order. succeeded 5 failed unknown proposed 20 cancelled',1.80117249674982857713e+09,1.7985804967498285771e+09,'closed','customer-7','38febd0d0a6d600b29a9a1c3105c702d6da92c252ae7a854b1684833c00d9279','38febd0d0a6d600b29a9a1c3105c702d6da92c252ae7a854b1684833c00d9279');
INSERT INTO "meantime_conversations" VALUES('f844de09e65c4f6bbe3d9dde111d3d2e','',1.79858049642924761775e+09,'customer-8  f844de09e65c4f6bbe3d9dde111d3d2e close_account needs_confirmation refund pending','close my account. running 5 ready',1.80117250457914376262e+09,1.79858050457914376259e+09,NULL,'customer-8','755f596de2681310f75547871690c074ecc6bcd0fd6c069cbb529b773f51bf1d','755f596de2681310f75547871690c074ecc6bcd0fd6c069cbb529b773f51bf1d');
CREATE TABLE meantime_events (
	conversation_id TEXT NOT NULL, 
	position INTEGER NOT NULL, 
	event TEXT NOT NULL, 
	words TEXT, 
	PRIMARY KEY (conversation_id, position)
);
INSERT INTO "meantime_events" VALUES('f644d61df36a42d480a7bc6e93e0eb65',1,'{"type":"connected","at":0.102,"model":"gemini-3.8-live","scripted":true}',NULL);
INSERT INTO "meantime_events" VALUES('f644d61df36a42d480a7bc6e93e0eb65',2,'{"type":"idle","at":0.103}',NULL);
INSERT INTO "meantime_events" VALUES('f644d61df36a42d480a7bc6e93e0eb65',3,'{"type":"transcript","at":0.109,"speaker":"caller","final":true,"interrupted":false}','{"text":"Refund my café order."}');
INSERT INTO "meantime_events" VALUES('f644d61df36a42d480a7bc6e93e0eb65',4,'{"type":"tool_called","at":0.111,"call_id":"fc_100001","tool":"refund"}','{"arguments":{"order_id":"succeeded","amount":5}}');
INSERT INTO "meantime_events" VALUES('f644d61df36a42d480a7bc6e93e0eb65',5,'{"type":"write_changed","at":0.148,"operation_id":"1add015f67e244d598d350914da16cfc","tool":"refund","attempts":0,"status":"pending","certainty":"pending"}','{"outcome":{"status":"pending","message":"refund(order_id=\"succeeded\", amount=\"5\") is not finished. This is still in progress. Do not say that it is done, and do not call again: a notice will bring the outcome.","retryable":false}}');
INSERT INTO "meantime_events" VALUES('f644d61df36a42d480a7bc6e93e0eb65',6,'{"type":"tool_started","at":0.164,"call_id":"fc_100001","tool":"refund","operation_id":"1add015f67e244d598d350914da16cfc"}',NULL);
INSERT INTO "meantime_events" VALUES('f644d61df36a42d480a7bc6e93e0eb65',7,'{"type":"write_changed","at":0.174,"operation_id":"1add015f67e244d598d350914da16cfc","tool":"refund","attempts":1,"status":"ok","certainty":"known"}','{"outcome":{"status":"ok","message":"refund(order_id=\"succeeded\", amount=\"5\") is done.","retryable":false,"result":{"receipt":1}}}');
INSERT INTO "meantime_events" VALUES('f644d61df36a42d480a7bc6e93e0eb65',8,'{"type":"tool_finished","at":0.174,"call_id":"fc_100001","tool":"refund","state":"completed","seconds":0.0631586059998881,"attempts":1,"operation_id":"1add015f67e244d598d350914da16cfc","status":"ok","certainty":"known"}','{"outcome":{"status":"ok","message":"refund(order_id=\"succeeded\", amount=\"5\") is done.","retryable":false,"result":{"receipt":1}}}');
INSERT INTO "meantime_events" VALUES('f644d61df36a42d480a7bc6e93e0eb65',9,'{"type":"tool_called","at":0.186,"call_id":"fc_100002","tool":"refund"}','{"arguments":{"order_id":"failed","amount":5}}');
INSERT INTO "meantime_events" VALUES('f644d61df36a42d480a7bc6e93e0eb65',10,'{"type":"write_changed","at":0.204,"operation_id":"659c9e8198034860a9bb9ed4aaba8cea","tool":"refund","attempts":0,"status":"pending","certainty":"pending"}','{"outcome":{"status":"pending","message":"refund(order_id=\"failed\", amount=\"5\") is not finished. This is still in progress. Do not say that it is done, and do not call again: a notice will bring the outcome.","retryable":false}}');
INSERT INTO "meantime_events" VALUES('f644d61df36a42d480a7bc6e93e0eb65',11,'{"type":"tool_started","at":0.224,"call_id":"fc_100002","tool":"refund","operation_id":"659c9e8198034860a9bb9ed4aaba8cea"}',NULL);
INSERT INTO "meantime_events" VALUES('f644d61df36a42d480a7bc6e93e0eb65',12,'{"type":"write_changed","at":0.24,"operation_id":"659c9e8198034860a9bb9ed4aaba8cea","tool":"refund","attempts":1,"status":"failed","certainty":"known"}','{"outcome":{"status":"failed","message":"That order cannot be refunded. refund(order_id=\"failed\", amount=\"5\") was not done.","retryable":false}}');
INSERT INTO "meantime_events" VALUES('f644d61df36a42d480a7bc6e93e0eb65',13,'{"type":"tool_finished","at":0.241,"call_id":"fc_100002","tool":"refund","state":"failed","seconds":0.05499032300008366,"attempts":1,"operation_id":"659c9e8198034860a9bb9ed4aaba8cea","status":"failed","certainty":"known"}','{"outcome":{"status":"failed","message":"That order cannot be refunded. refund(order_id=\"failed\", amount=\"5\") was not done.","retryable":false}}');
INSERT INTO "meantime_events" VALUES('f644d61df36a42d480a7bc6e93e0eb65',14,'{"type":"tool_called","at":0.246,"call_id":"fc_100003","tool":"refund"}','{"arguments":{"order_id":"unknown","amount":5}}');
INSERT INTO "meantime_events" VALUES('f644d61df36a42d480a7bc6e93e0eb65',15,'{"type":"write_changed","at":0.268,"operation_id":"510430392f89449da95f81cdd662986b","tool":"refund","attempts":0,"status":"pending","certainty":"pending"}','{"outcome":{"status":"pending","message":"refund(order_id=\"unknown\", amount=\"5\") is not finished. This is still in progress. Do not say that it is done, and do not call again: a notice will bring the outcome.","retryable":false}}');
INSERT INTO "meantime_events" VALUES('f644d61df36a42d480a7bc6e93e0eb65',16,'{"type":"tool_started","at":0.28,"call_id":"fc_100003","tool":"refund","operation_id":"510430392f89449da95f81cdd662986b"}',NULL);
INSERT INTO "meantime_events" VALUES('f644d61df36a42d480a7bc6e93e0eb65',17,'{"type":"write_changed","at":0.304,"operation_id":"510430392f89449da95f81cdd662986b","tool":"refund","attempts":1,"status":"unknown","certainty":"unknown"}','{"outcome":{"status":"unknown","message":"refund(order_id=\"unknown\", amount=\"5\") may or may not have happened. Do not say either, and do not try again. Tell the caller that it is being checked.","retryable":false}}');
INSERT INTO "meantime_events" VALUES('f644d61df36a42d480a7bc6e93e0eb65',18,'{"type":"tool_finished","at":0.305,"call_id":"fc_100003","tool":"refund","state":"timeout","seconds":0.05898551299992505,"attempts":1,"operation_id":"510430392f89449da95f81cdd662986b","status":"unknown","certainty":"unknown"}','{"outcome":{"status":"unknown","message":"refund(order_id=\"unknown\", amount=\"5\") may or may not have happened. Do not say either, and do not try again. Tell the caller that it is being checked.","retryable":false}}');
INSERT INTO "meantime_events" VALUES('f644d61df36a42d480a7bc6e93e0eb65',19,'{"type":"tool_called","at":0.312,"call_id":"fc_100004","tool":"refund"}','{"arguments":{"order_id":"proposed","amount":20}}');
INSERT INTO "meantime_events" VALUES('f644d61df36a42d480a7bc6e93e0eb65',20,'{"type":"write_changed","at":0.328,"operation_id":"fc4352cc5cf142279f02ae4dc0b5cd90","tool":"refund","attempts":0,"status":"pending_approval","certainty":"pending"}','{"outcome":{"status":"pending_approval","message":"refund(order_id=\"proposed\", amount=\"20\") is waiting for approval by staff, and has not been done. Tell the caller so, and carry on. A notice will bring the outcome; it goes ahead even if they hang up.","retryable":false}}');
INSERT INTO "meantime_events" VALUES('f644d61df36a42d480a7bc6e93e0eb65',21,'{"type":"tool_finished","at":0.329,"call_id":"fc_100004","tool":"refund","state":"completed","seconds":0.0169918349999989,"attempts":0,"operation_id":"fc4352cc5cf142279f02ae4dc0b5cd90","status":"pending_approval","certainty":"pending"}','{"outcome":{"status":"pending_approval","message":"refund(order_id=\"proposed\", amount=\"20\") is waiting for approval by staff, and has not been done. Tell the caller so, and carry on. A notice will bring the outcome; it goes ahead even if they hang up.","retryable":false}}');
INSERT INTO "meantime_events" VALUES('f644d61df36a42d480a7bc6e93e0eb65',22,'{"type":"tool_called","at":0.547,"call_id":"fc_100005","tool":"refund"}','{"arguments":{"order_id":"cancelled","amount":20}}');
INSERT INTO "meantime_events" VALUES('f644d61df36a42d480a7bc6e93e0eb65',23,'{"type":"write_changed","at":0.572,"operation_id":"c271da93f1c54e698974a0bf2a9fd51c","tool":"refund","attempts":0,"status":"pending_approval","certainty":"pending"}','{"outcome":{"status":"pending_approval","message":"refund(order_id=\"cancelled\", amount=\"20\") is waiting for approval by staff, and has not been done. Tell the caller so, and carry on. A notice will bring the outcome; it goes ahead even if they hang up.","retryable":false}}');
INSERT INTO "meantime_events" VALUES('f644d61df36a42d480a7bc6e93e0eb65',24,'{"type":"tool_finished","at":0.573,"call_id":"fc_100005","tool":"refund","state":"completed","seconds":0.025133747999916523,"attempts":0,"operation_id":"c271da93f1c54e698974a0bf2a9fd51c","status":"pending_approval","certainty":"pending"}','{"outcome":{"status":"pending_approval","message":"refund(order_id=\"cancelled\", amount=\"20\") is waiting for approval by staff, and has not been done. Tell the caller so, and carry on. A notice will bring the outcome; it goes ahead even if they hang up.","retryable":false}}');
INSERT INTO "meantime_events" VALUES('f644d61df36a42d480a7bc6e93e0eb65',25,'{"type":"ended","at":0.623,"reason":"closed"}',NULL);
INSERT INTO "meantime_events" VALUES('f844de09e65c4f6bbe3d9dde111d3d2e',1,'{"type":"connected","at":0.09,"model":"gemini-3.8-live","scripted":true}',NULL);
INSERT INTO "meantime_events" VALUES('f844de09e65c4f6bbe3d9dde111d3d2e',2,'{"type":"idle","at":0.091}',NULL);
INSERT INTO "meantime_events" VALUES('f844de09e65c4f6bbe3d9dde111d3d2e',3,'{"type":"transcript","at":0.1,"speaker":"caller","final":true,"interrupted":false}','{"text":"Close my account."}');
INSERT INTO "meantime_events" VALUES('f844de09e65c4f6bbe3d9dde111d3d2e',4,'{"type":"tool_called","at":0.101,"call_id":"fc_100006","tool":"close_account"}','{"arguments":{}}');
INSERT INTO "meantime_events" VALUES('f844de09e65c4f6bbe3d9dde111d3d2e',5,'{"type":"confirmation_requested","at":0.116,"operation_id":"305baac6a5f24e5384708fb6fda49041","tool":"close_account","by":["keypad","speech","tap"]}','{"read_back":"Close the account?","preface":"","question":"Close the account?"}');
INSERT INTO "meantime_events" VALUES('f844de09e65c4f6bbe3d9dde111d3d2e',6,'{"type":"tool_finished","at":0.116,"call_id":"fc_100006","tool":"close_account","state":"completed","seconds":0.015036658000099123,"attempts":0,"operation_id":"305baac6a5f24e5384708fb6fda49041","status":"needs_confirmation","certainty":"pending"}','{"outcome":{"status":"needs_confirmation","message":"Nothing is done yet. Say read_back word for word, and ask nothing else. If the caller agrees, call this tool again with the same arguments.","retryable":false,"read_back":"Close the account?","confirm_by":"speech"}}');
INSERT INTO "meantime_events" VALUES('f844de09e65c4f6bbe3d9dde111d3d2e',7,'{"type":"tool_called","at":0.122,"call_id":"fc_100007","tool":"refund"}','{"arguments":{"order_id":"running","amount":5}}');
INSERT INTO "meantime_events" VALUES('f844de09e65c4f6bbe3d9dde111d3d2e',8,'{"type":"write_changed","at":0.135,"operation_id":"57cc0f1beb5c4738a106464a426253cc","tool":"refund","attempts":0,"status":"pending","certainty":"pending"}','{"outcome":{"status":"pending","message":"refund(order_id=\"running\", amount=\"5\") is not finished. This is still in progress. Do not say that it is done, and do not call again: a notice will bring the outcome.","retryable":false}}');
INSERT INTO "meantime_events" VALUES('f844de09e65c4f6bbe3d9dde111d3d2e',9,'{"type":"tool_started","at":0.147,"call_id":"fc_100007","tool":"refund","operation_id":"57cc0f1beb5c4738a106464a426253cc"}',NULL);
INSERT INTO "meantime_events" VALUES('f844de09e65c4f6bbe3d9dde111d3d2e',10,'{"type":"tool_finished","at":8.123,"call_id":"fc_100007","tool":"refund","state":"completed","seconds":8.001091913999971,"attempts":0,"operation_id":"57cc0f1beb5c4738a106464a426253cc","status":"pending","certainty":"pending"}','{"outcome":{"status":"pending","message":"This is still in progress. Do not say that it is done, and do not call again: a notice will bring the outcome.","retryable":false}}');
INSERT INTO "meantime_events" VALUES('f844de09e65c4f6bbe3d9dde111d3d2e',11,'{"type":"tool_called","at":8.125,"call_id":"fc_100008","tool":"refund"}','{"arguments":{"order_id":"ready","amount":5}}');
INSERT INTO "meantime_events" VALUES('f844de09e65c4f6bbe3d9dde111d3d2e',12,'{"type":"write_changed","at":8.136,"operation_id":"b698e0a1355844269daf841d5d2bdc0f","tool":"refund","attempts":0,"status":"pending","certainty":"pending"}','{"outcome":{"status":"pending","message":"refund(order_id=\"ready\", amount=\"5\") is not finished. This is still in progress. Do not say that it is done, and do not call again: a notice will bring the outcome.","retryable":false}}');
CREATE TABLE meantime_figures (
	tenant TEXT NOT NULL, 
	seconds INTEGER NOT NULL, 
	start BIGINT NOT NULL, 
	counts JSON NOT NULL, 
	PRIMARY KEY (tenant, seconds, start)
);
INSERT INTO "meantime_figures" VALUES('north',3600,1798578000,'{"": {"sums": {"conversations": 1, "calls": 5, "finished": 3, "success": 1, "timeout": 1, "cancellation": 0, "retries": 0, "claims_caught": 0, "dead_air": 0.5134049709999999, "without_speech": 0.5134049709999999, "scripted": 1, "seconds": 0.6228672199999892, "reconnects": 0, "tokens": 0, "estimated_dollars": 0.0}, "peaks": {"peak_parallel": 1, "longest_dead_air": 0.5134049709999999}, "results": {}, "latency": {"-39": 1, "-35": 2}, "first_audio": {}}, "refund": {"sums": {"conversations": 1, "calls": 5, "finished": 3, "success": 1, "timeout": 1, "cancellation": 0, "retries": 0, "claims_caught": 0, "dead_air": 0.4918953020001027, "without_speech": 0.4918953020001027}, "peaks": {"peak_parallel": 1, "longest_dead_air": 0.4918953020001027}, "results": {}, "latency": {"-39": 1, "-35": 2}, "first_audio": {}}}');
INSERT INTO "meantime_figures" VALUES('north',86400,1798502400,'{"": {"sums": {"conversations": 1, "calls": 5, "finished": 3, "success": 1, "timeout": 1, "cancellation": 0, "retries": 0, "claims_caught": 0, "dead_air": 0.5134049709999999, "without_speech": 0.5134049709999999, "scripted": 1, "seconds": 0.6228672199999892, "reconnects": 0, "tokens": 0, "estimated_dollars": 0.0}, "peaks": {"peak_parallel": 1, "longest_dead_air": 0.5134049709999999}, "results": {}, "latency": {"-39": 1, "-35": 2}, "first_audio": {}}, "refund": {"sums": {"conversations": 1, "calls": 5, "finished": 3, "success": 1, "timeout": 1, "cancellation": 0, "retries": 0, "claims_caught": 0, "dead_air": 0.4918953020001027, "without_speech": 0.4918953020001027}, "peaks": {"peak_parallel": 1, "longest_dead_air": 0.4918953020001027}, "results": {}, "latency": {"-39": 1, "-35": 2}, "first_audio": {}}}');
CREATE TABLE meantime_notes (
	"key" TEXT NOT NULL, 
	text TEXT NOT NULL, 
	expires_at DOUBLE NOT NULL, 
	PRIMARY KEY ("key")
);
INSERT INTO "meantime_notes" VALUES('ending CA1','<Response><Hangup/></Response>',1.79858062456626772874e+09);
CREATE TABLE meantime_operations (
	id TEXT NOT NULL, 
	fingerprint TEXT NOT NULL, 
	occurrence INTEGER NOT NULL, 
	subject TEXT NOT NULL, 
	tenant TEXT, 
	caller JSON NOT NULL, 
	conversation_id TEXT NOT NULL, 
	call_id TEXT NOT NULL, 
	tool TEXT NOT NULL, 
	given JSON NOT NULL, 
	arguments JSON NOT NULL, 
	binding TEXT NOT NULL, 
	resource TEXT, 
	read_back TEXT NOT NULL, 
	additional BOOLEAN NOT NULL, 
	state TEXT NOT NULL, 
	reason TEXT, 
	needs_confirmation BOOLEAN NOT NULL, 
	confirmed BOOLEAN NOT NULL, 
	approvals_needed INTEGER NOT NULL, 
	approver_role TEXT, 
	approval_seconds DOUBLE NOT NULL, 
	approvers JSON NOT NULL, 
	attempt INTEGER NOT NULL, 
	attempted_at DOUBLE, 
	in_doubt BOOLEAN NOT NULL, 
	outcome JSON, 
	delivery TEXT, 
	created_at DOUBLE NOT NULL, 
	ready_at DOUBLE, 
	settled_at DOUBLE, 
	expires_at DOUBLE NOT NULL, 
	due_at DOUBLE, 
	held_until DOUBLE NOT NULL, 
	hand_at DOUBLE, 
	version INTEGER NOT NULL, preface TEXT DEFAULT '' NOT NULL, 
	PRIMARY KEY (id), 
	CONSTRAINT meantime_once UNIQUE (fingerprint, occurrence)
);
INSERT INTO "meantime_operations" VALUES('1add015f67e244d598d350914da16cfc','729c5a42aa8b8884e914e2fedc6aa7d60710760d7d3ccd8a7321746a2be13034',1,'38febd0d0a6d600b29a9a1c3105c702d6da92c252ae7a854b1684833c00d9279','north','{"id": "customer-7", "roles": ["customer"], "claims": {"sub": "customer-7", "aud": "shop", "exp": 1798580555.741483, "roles": ["customer"], "tenant": "north"}}','f644d61df36a42d480a7bc6e93e0eb65','fc_100001','refund','{"order_id": "succeeded", "amount": 5}','{"order_id": "succeeded", "amount": "5"}','63a183793444212ff791e79db1a6031c8a6d83976f655da9187e9f4f66fef4f4',NULL,'Shall I refund order succeeded, with amount 5?',0,'succeeded',NULL,0,0,0,NULL,0.0,'[]',1,1.79858049591758584976e+09,0,'{"status": "ok", "message": "refund(order_id=\"succeeded\", amount=\"5\") is done.", "retryable": false, "result": {"receipt": 1}}','sent',1798580495.88726,1798580495.88726,1.79858049592763400079e+09,1.79860209591758584976e+09,NULL,1.79858049639126920697e+09,1.79858049592763400079e+09,4,'');
INSERT INTO "meantime_operations" VALUES('659c9e8198034860a9bb9ed4aaba8cea','94c95822e31441ecd621648ad37dcad8a2a46bb7fe831e313d7a4aa531bd4547',1,'38febd0d0a6d600b29a9a1c3105c702d6da92c252ae7a854b1684833c00d9279','north','{"id": "customer-7", "roles": ["customer"], "claims": {"sub": "customer-7", "aud": "shop", "exp": 1798580555.741483, "roles": ["customer"], "tenant": "north"}}','f644d61df36a42d480a7bc6e93e0eb65','fc_100002','refund','{"order_id": "failed", "amount": 5}','{"order_id": "failed", "amount": "5"}','07f38c7d58461fca4d8b666993fefecec13acc7beced4ccb27a02f462c610671',NULL,'Shall I refund order failed, with amount 5?',0,'failed',NULL,0,0,0,NULL,0.0,'[]',1,1.79858049596773910522e+09,0,'{"status": "failed", "message": "That order cannot be refunded.", "retryable": false}','sent',1798580495.95634,1798580495.95634,1.79858049598675298697e+09,1.79860209596773910518e+09,NULL,1.79858049639984607695e+09,1.79858049598675298697e+09,4,'');
INSERT INTO "meantime_operations" VALUES('510430392f89449da95f81cdd662986b','e42801c98fde4004bdedbabb5bbf7c5f5e3470655760f19468eabf7a392224c5',1,'38febd0d0a6d600b29a9a1c3105c702d6da92c252ae7a854b1684833c00d9279','north','{"id": "customer-7", "roles": ["customer"], "claims": {"sub": "customer-7", "aud": "shop", "exp": 1798580555.741483, "roles": ["customer"], "tenant": "north"}}','f644d61df36a42d480a7bc6e93e0eb65','fc_100003','refund','{"order_id": "unknown", "amount": 5}','{"order_id": "unknown", "amount": "5"}','426530d64e2afc31960e02dd27e9dd03b10b3963fb7716d5ce02ab1d1bb6c64e',NULL,'Shall I refund order unknown, with amount 5?',0,'unknown',NULL,0,0,0,NULL,0.0,'[]',1,1.79858049603166723256e+09,1,NULL,'sent',1.79858049601953411101e+09,1.79858049601953411101e+09,NULL,1.79860209603166723256e+09,1.79858051156766080859e+09,1.79858049640704274179e+09,1.79858049605055665969e+09,12,'');
INSERT INTO "meantime_operations" VALUES('fc4352cc5cf142279f02ae4dc0b5cd90','0373219ba08de1be84dcad1b6aeb695d564212321bbe32a83b63dd852568fe4b',1,'38febd0d0a6d600b29a9a1c3105c702d6da92c252ae7a854b1684833c00d9279','north','{"id": "customer-7", "roles": ["customer"], "claims": {"sub": "customer-7", "aud": "shop", "exp": 1798580555.741483, "roles": ["customer"], "tenant": "north"}}','f644d61df36a42d480a7bc6e93e0eb65','fc_100004','refund','{"order_id": "proposed", "amount": 20}','{"order_id": "proposed", "amount": "20"}','52b6e3bd09f1dbb35cc175c549c7a80773c849e42e5ffc1a98d626fd9c80d70c',NULL,'Shall I refund order proposed, with amount 20?',0,'proposed',NULL,0,0,2,'supervisor',86400.0,'["operator-1"]',0,NULL,0,NULL,NULL,1.7985804960821559429e+09,NULL,NULL,1.79866689608215594292e+09,1.79866689608215594292e+09,1.79858049641622805593e+09,NULL,2,'');
INSERT INTO "meantime_operations" VALUES('c271da93f1c54e698974a0bf2a9fd51c','50890d13bda6e59449d8eaeba2ba50a0ecfc98bd3a1fc197a93bc931dfe03f90',1,'38febd0d0a6d600b29a9a1c3105c702d6da92c252ae7a854b1684833c00d9279','north','{"id": "customer-7", "roles": ["customer"], "claims": {"sub": "customer-7", "aud": "shop", "exp": 1798580555.741483, "roles": ["customer"], "tenant": "north"}}','f644d61df36a42d480a7bc6e93e0eb65','fc_100005','refund','{"order_id": "cancelled", "amount": 20}','{"order_id": "cancelled", "amount": "20"}','d61f90cf52b87b7998811b58fec2430200773dbc71af82537d8b7e40e7ca494a',NULL,'Shall I refund order cancelled, with amount 20?',0,'cancelled','rejected',0,0,2,'supervisor',86400.0,'[]',0,NULL,0,NULL,'owed',1.79858049632230949403e+09,NULL,1.79858049637336754795e+09,1.79866689632230949405e+09,NULL,1.79858049642566967009e+09,1.79858049637336754795e+09,2,'');
INSERT INTO "meantime_operations" VALUES('305baac6a5f24e5384708fb6fda49041','5441cef02b006fa35ad695db1f2903d129c6b7c341c8110ae798575f2d11ee00',1,'755f596de2681310f75547871690c074ecc6bcd0fd6c069cbb529b773f51bf1d',NULL,'{"id": "customer-8", "roles": ["customer"], "claims": {"sub": "customer-8", "aud": "shop", "exp": 1798580556.4075089, "roles": ["customer"]}}','f844de09e65c4f6bbe3d9dde111d3d2e','fc_100006','close_account','{}','{}','8a0cf9e549a068e2828b8ca2243fa51703a8dac2021977d43be021f1d50cb78c',NULL,'Close the account?',0,'proposed',NULL,1,0,0,NULL,0.0,'[]',0,NULL,0,NULL,NULL,1.79858049653086304667e+09,NULL,NULL,1.79858109653086304657e+09,1.79858109653086304657e+09,1.79858051234977483752e+09,NULL,0,'');
INSERT INTO "meantime_operations" VALUES('57cc0f1beb5c4738a106464a426253cc','f07e12fba216957a47b3df67e899f1e2c17c50b3815e589aa19861dd4cb39a77',1,'755f596de2681310f75547871690c074ecc6bcd0fd6c069cbb529b773f51bf1d',NULL,'{"id": "customer-8", "roles": ["customer"], "claims": {"sub": "customer-8", "aud": "shop", "exp": 1798580556.4075089, "roles": ["customer"]}}','f844de09e65c4f6bbe3d9dde111d3d2e','fc_100007','refund','{"order_id": "running", "amount": 5}','{"order_id": "running", "amount": "5"}','0784b01ef4b98031f313fc332140f649b1c36dd023f95bf045333ffb548e1bbb',NULL,'Shall I refund order running, with amount 5?',0,'running',NULL,0,0,0,NULL,0.0,'[]',1,1.79858049655985546117e+09,0,NULL,NULL,1.79858049655157852171e+09,1.79858049655157852171e+09,NULL,1.79860209655985546113e+09,1.79858051234977483752e+09,1.79858051234977483752e+09,NULL,1,'');
INSERT INTO "meantime_operations" VALUES('b698e0a1355844269daf841d5d2bdc0f','ad438d687c78da88068db89cd6cdddd57ed1ea774b7c16be80b4acc7dd180145',1,'755f596de2681310f75547871690c074ecc6bcd0fd6c069cbb529b773f51bf1d',NULL,'{"id": "customer-8", "roles": ["customer"], "claims": {"sub": "customer-8", "aud": "shop", "exp": 1798580556.4075089, "roles": ["customer"]}}','f844de09e65c4f6bbe3d9dde111d3d2e','fc_100008','refund','{"order_id": "ready", "amount": 5}','{"order_id": "ready", "amount": "5"}','1d740975087c7cafa22613b78796f1d82e20623b9747368c61973d54cc135897',NULL,'Shall I refund order ready, with amount 5?',0,'ready',NULL,0,0,0,NULL,0.0,'[]',0,NULL,0,NULL,NULL,1.79858050455074334151e+09,1.79858050455074334151e+09,NULL,1.79858110455074334142e+09,1.79858050655074334141e+09,1.79858051455074334145e+09,NULL,0,'');
CREATE TABLE meantime_summaries (
	conversation_id TEXT NOT NULL, 
	summary TEXT NOT NULL, 
	PRIMARY KEY (conversation_id)
);
INSERT INTO "meantime_summaries" VALUES('f644d61df36a42d480a7bc6e93e0eb65','{"model":"gemini-3.8-live","scripted":true,"seconds":0.6228672199999892,"calls":5,"tools":["refund"],"first_audio_p50":null,"dead_air":0.5134049709999999,"longest_dead_air":0.5134049709999999,"without_speech":0.5134049709999999,"claims_caught":0,"reconnects":0,"tokens":0,"estimated_dollars":0.0,"business_results":{}}');
INSERT INTO "meantime_summaries" VALUES('f844de09e65c4f6bbe3d9dde111d3d2e','{"model":"gemini-3.8-live","scripted":true,"seconds":8.155540154999926,"calls":3,"tools":["close_account","refund"],"first_audio_p50":null,"dead_air":8.038177059999953,"longest_dead_air":8.038177059999953,"without_speech":8.038177059999953,"claims_caught":0,"reconnects":0,"tokens":0,"estimated_dollars":0.0,"business_results":{}}');
CREATE TABLE meantime_turns (
	conversation_id TEXT NOT NULL, 
	subject TEXT NOT NULL, 
	expires_at DOUBLE NOT NULL, 
	turns TEXT NOT NULL, 
	PRIMARY KEY (conversation_id)
);
INSERT INTO "meantime_turns" VALUES('f844de09e65c4f6bbe3d9dde111d3d2e','755f596de2681310f75547871690c074ecc6bcd0fd6c069cbb529b773f51bf1d',1.79858080457914376254e+09,'[["user","Close my account."]]');
CREATE TABLE meantime_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT meantime_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "meantime_version" VALUES('0002');
CREATE INDEX meantime_by_delivery ON meantime_operations (subject, delivery, settled_at);
CREATE INDEX meantime_by_resource ON meantime_operations (resource, state, subject, settled_at);
CREATE INDEX meantime_by_due ON meantime_operations (due_at);
CREATE INDEX meantime_by_hand ON meantime_operations (hand_at);
CREATE INDEX meantime_by_stage ON meantime_operations (delivery, created_at);
CREATE INDEX meantime_by_subject ON meantime_operations (subject, state, settled_at);
CREATE INDEX meantime_by_conversation ON meantime_operations (conversation_id);
CREATE INDEX meantime_by_state ON meantime_operations (state, created_at);
CREATE INDEX meantime_audit_by_time ON meantime_audit (at);
CREATE INDEX meantime_details_by_subject ON meantime_audit_details (subject);
CREATE TRIGGER meantime_audit_no_update BEFORE update ON meantime_audit BEGIN SELECT RAISE(ABORT, 'the audit is append-only'); END;
CREATE TRIGGER meantime_audit_no_delete BEFORE delete ON meantime_audit BEGIN SELECT RAISE(ABORT, 'the audit is append-only'); END;
CREATE INDEX meantime_conversations_by_reason ON meantime_conversations (reason, tenant, started_at, id);
CREATE INDEX meantime_conversations_by_subject ON meantime_conversations (subject);
CREATE INDEX meantime_conversations_by_first_subject ON meantime_conversations (first_subject);
CREATE INDEX meantime_conversations_by_expiry ON meantime_conversations (words_until);
CREATE INDEX meantime_conversations_by_time ON meantime_conversations (tenant, started_at, id);
CREATE INDEX meantime_notes_by_expiry ON meantime_notes (expires_at);
COMMIT;
