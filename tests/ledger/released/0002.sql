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
INSERT INTO "meantime_audit" VALUES(0,1,'2026-12-29T22:50:18.884722+00:00','requested','north','9ef0c7e57ca64200a8a0eaceadfa7430','24519feca5bc4b64b1e125ed68887a31','refund',NULL,NULL,'4aa742fc8c116dd7b5aae524093e08949fa03d843ba46b3e1c2fcfd28b652621','9c30b0e69330ce3917e5b857c006fbffdb4bd855eb700334118d1a0837a0d6d7');
INSERT INTO "meantime_audit" VALUES(0,2,'2026-12-29T22:50:18.912714+00:00','started','north','9ef0c7e57ca64200a8a0eaceadfa7430','24519feca5bc4b64b1e125ed68887a31','refund',NULL,NULL,'c71c251a2f748f88ef01cff9fa9dc4a331d014bc117649bf8aa8c12974ed4a70','0ea2c6e3733be2c00e1d195ecd7d3056cc2d8492cab303c846468db4212b46bc');
INSERT INTO "meantime_audit" VALUES(0,3,'2026-12-29T22:50:18.923480+00:00','succeeded','north','9ef0c7e57ca64200a8a0eaceadfa7430','24519feca5bc4b64b1e125ed68887a31','refund',NULL,NULL,'2694c13628e082b39858377f3efe0b6ef833017c01c673ea4919c95eb78a99e4','ad8ad5803e1a1839722dbfd8ee0f4eb65a1207659e0e3b3b97bee7c6ba769149');
INSERT INTO "meantime_audit" VALUES(0,4,'2026-12-29T22:50:18.938129+00:00','outcome_sent','north','9ef0c7e57ca64200a8a0eaceadfa7430','24519feca5bc4b64b1e125ed68887a31','refund',NULL,NULL,'a456d5e1be76b7bec5b7be431f0743e860ff6c438e480761934834065a4bdf80','4baaa145f613e09a395f1915473e6796189233e4017cd151f60ba02812c241bd');
INSERT INTO "meantime_audit" VALUES(0,5,'2026-12-29T22:50:18.949346+00:00','requested','north','9ef0c7e57ca64200a8a0eaceadfa7430','5d69bc5b1103416f9a3ea533edde4c70','refund',NULL,NULL,'2c088ef1aa4e2e91b15fc2e4c61c0bf918f1cb0e0f1834acf99436aafcb7b257','2a49965e364c33fd7dac51eb2c2de1894bf4cc48ee5a78927f1b99eb2072bb09');
INSERT INTO "meantime_audit" VALUES(0,6,'2026-12-29T22:50:18.958183+00:00','started','north','9ef0c7e57ca64200a8a0eaceadfa7430','5d69bc5b1103416f9a3ea533edde4c70','refund',NULL,NULL,'0ff3ebe8de80d7b94fdebebfaec5288886f31f60543d1701fb1aa7490c98a38e','5d190794ef3e9f84fce4f3e8fc8ae1f3822ff23475d5308312178b689a539b8f');
INSERT INTO "meantime_audit" VALUES(0,7,'2026-12-29T22:50:18.966266+00:00','failed','north','9ef0c7e57ca64200a8a0eaceadfa7430','5d69bc5b1103416f9a3ea533edde4c70','refund',NULL,NULL,'76f0d592f549fc8ba2fe4d17aa91f664555ad4f83395231247a0605b880898c1','b2999af70f1cc3a6dee71929b84e25fe8b49606770e0bd201d473ab3ea96ce9a');
INSERT INTO "meantime_audit" VALUES(0,8,'2026-12-29T22:50:18.979210+00:00','outcome_sent','north','9ef0c7e57ca64200a8a0eaceadfa7430','5d69bc5b1103416f9a3ea533edde4c70','refund',NULL,NULL,'a866745b212bc61d5ce45d7738f4c2e58b8cd5ed0b375383047c9a779a04d8aa','61d84e394f5b026e6babfadbe56bcb92589ba760ed19bcd65a11ecd460845721');
INSERT INTO "meantime_audit" VALUES(0,9,'2026-12-29T22:50:18.991332+00:00','requested','north','9ef0c7e57ca64200a8a0eaceadfa7430','94dd906492f645ecb9df3836f608c584','refund',NULL,NULL,'b88c15da60b00583d48197ebb28cd7c5512b4e72b9d5f89947f2afa4a9a2a33a','574aa923be92ab88e525c8483db9b2e860b194ee39fa932b3354edb0b0848ffd');
INSERT INTO "meantime_audit" VALUES(0,10,'2026-12-29T22:50:19.002750+00:00','started','north','9ef0c7e57ca64200a8a0eaceadfa7430','94dd906492f645ecb9df3836f608c584','refund',NULL,NULL,'917ecbbee6d4bbb8075a157e3e7ce19801eeea6b0137fd833611d714e5c24508','4d43f484e3002b710f55b8716da1482bc24f7cb19e99be1905be35132e43908e');
INSERT INTO "meantime_audit" VALUES(0,11,'2026-12-29T22:50:19.012055+00:00','unknown','north','9ef0c7e57ca64200a8a0eaceadfa7430','94dd906492f645ecb9df3836f608c584','refund',NULL,NULL,'e03e2789f5596d56bfdb11e44afcbf092312dc96441967ef7b3c08a0eea42d8f','d372ee0700f21e60c693f1f7a76f7b3d8a86fbac03b20ed75dbea6d035cf6fa4');
INSERT INTO "meantime_audit" VALUES(0,12,'2026-12-29T22:50:19.023930+00:00','outcome_sent','north','9ef0c7e57ca64200a8a0eaceadfa7430','94dd906492f645ecb9df3836f608c584','refund',NULL,NULL,'cc84908d6b4d4f871f74eacb201728d5a2843fc5f407ac31dfa9f063b9c08a05','9500ee28845cc2a3ad848ffa34d0f30669f671fd42519a9e36dec04ba52219d0');
INSERT INTO "meantime_audit" VALUES(0,13,'2026-12-29T22:50:19.036137+00:00','requested','north','9ef0c7e57ca64200a8a0eaceadfa7430','a39f307aeb9443389c24b3fd7c83ec4c','refund',NULL,NULL,'87c3bd7fa98caf59a3c68369e5288c6c926ecc1d45ab74cb07eb94aad307538a','f59e3d0b2aa3021f0aee6522ddcc0a28d9ab05fd7d65609d069ebf892349262c');
INSERT INTO "meantime_audit" VALUES(0,14,'2026-12-29T22:50:19.123528+00:00','approved','north','9ef0c7e57ca64200a8a0eaceadfa7430','a39f307aeb9443389c24b3fd7c83ec4c','refund','operator-1',NULL,'be54026dae6e064719acb2b553471a3ddd5a674fdb9e01dbb4afd28be2df57cc','15d7f0d54eaa7e39f3c486ac4a5738fab13932cf604dd4ec7449d1a3da551f15');
INSERT INTO "meantime_audit" VALUES(0,15,'2026-12-29T22:50:19.153187+00:00','requested','north','9ef0c7e57ca64200a8a0eaceadfa7430','dd366650b46d4ad183d7108cfa5c2023','refund',NULL,NULL,'837df020205ac900b43c22f3b326d5b665bd88eeb170cb1a1fc5a60edd13be91','28736fad5ad1702e9181db24746d59b2e52fb5caa70249bf665da30abc044d67');
INSERT INTO "meantime_audit" VALUES(0,16,'2026-12-29T22:50:19.196186+00:00','rejected','north','9ef0c7e57ca64200a8a0eaceadfa7430','dd366650b46d4ad183d7108cfa5c2023','refund','operator-1',NULL,'8d6141ca44c2b7ba0a38e248abef39d345f4e24ba8147ed9c049b98cb75d14b3','d6b408cd8052d249dfd4351509fb66563175d8890bd5bf1afa1ef69df523f6af');
INSERT INTO "meantime_audit" VALUES(0,17,'2026-12-29T22:50:19.603599+00:00','requested',NULL,'4fb496ba59e243f29519dc893fbfc151','6e67a38be9a44d4791afd90a2dafcbe8','close_account',NULL,NULL,'81592efa84e38033994ca0ef420047ff0f9cee122ac1431060dba71bbd4e99c2','ac8da9bf2f909e9df8a96df8aa649744c4bd0790748297000d9b98d73970a8c5');
INSERT INTO "meantime_audit" VALUES(0,18,'2026-12-29T22:50:19.620448+00:00','requested',NULL,'4fb496ba59e243f29519dc893fbfc151','d05b75e3f3364cf9bdfb1589db25dec9','refund',NULL,NULL,'af80d7f04292b130023d29f5f82da7f60851596143c83309f203eac62269a0c5','412ffcaecd2eb9e3b68878ed0378753de3343ae398cfcba7dd0c12558771a9fb');
INSERT INTO "meantime_audit" VALUES(0,19,'2026-12-29T22:50:19.632082+00:00','started',NULL,'4fb496ba59e243f29519dc893fbfc151','d05b75e3f3364cf9bdfb1589db25dec9','refund',NULL,NULL,'db8676fba1dde133c16f9852bbaa1712e14f77e1d2c7542e48d6419b74b46ad6','a6b51d4fab92fc81e77433802c3dd5f3f5fc55638ba3f4d1fda98376b99770b4');
INSERT INTO "meantime_audit" VALUES(0,20,'2026-12-29T22:50:27.624140+00:00','requested',NULL,'4fb496ba59e243f29519dc893fbfc151','9a4214a724f14c8cb012d9eab3829abd','refund',NULL,NULL,'1e7170db69b84e45c4bfd582ffee7623afcfde14a065c54ae92a7e61685bf6f0','1a57b9246f695d49004f344041d43fe2a056fe7572e269a47968cbbbacd4600f');
CREATE TABLE meantime_audit_chains (
	chain INTEGER NOT NULL, 
	length BIGINT NOT NULL, 
	hash TEXT NOT NULL, 
	PRIMARY KEY (chain)
);
INSERT INTO "meantime_audit_chains" VALUES(0,20,'1a57b9246f695d49004f344041d43fe2a056fe7572e269a47968cbbbacd4600f');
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
INSERT INTO "meantime_audit_details" VALUES(0,1,'38febd0d0a6d600b29a9a1c3105c702d6da92c252ae7a854b1684833c00d9279','b3eea524b2ffe9754f73178e61fbf033','{"caller": "customer-7", "details": {"arguments": {"order_id": "succeeded", "amount": "5"}, "status": "pending"}}');
INSERT INTO "meantime_audit_details" VALUES(0,2,'38febd0d0a6d600b29a9a1c3105c702d6da92c252ae7a854b1684833c00d9279','8c5bb97aaeb878e1ee92816bb654ca98','{"caller": "customer-7", "details": {"attempt": 1}}');
INSERT INTO "meantime_audit_details" VALUES(0,3,'38febd0d0a6d600b29a9a1c3105c702d6da92c252ae7a854b1684833c00d9279','cc4b7140bf4cd684a7bb54c5b7538edc','{"caller": "customer-7", "details": {"attempt": 1, "status": "ok", "message": "refund(order_id=\"succeeded\", amount=\"5\") is done.", "retryable": false, "result": {"receipt": 1}}}');
INSERT INTO "meantime_audit_details" VALUES(0,4,'38febd0d0a6d600b29a9a1c3105c702d6da92c252ae7a854b1684833c00d9279','0ca584bb33bfe98b67d6465e3e88fccf','{"caller": "customer-7", "details": {"status": "ok"}}');
INSERT INTO "meantime_audit_details" VALUES(0,5,'38febd0d0a6d600b29a9a1c3105c702d6da92c252ae7a854b1684833c00d9279','911f508c45734b3b9e01c43a86282529','{"caller": "customer-7", "details": {"arguments": {"order_id": "failed", "amount": "5"}, "status": "pending"}}');
INSERT INTO "meantime_audit_details" VALUES(0,6,'38febd0d0a6d600b29a9a1c3105c702d6da92c252ae7a854b1684833c00d9279','9ecf0536f3c589c8551328f5feb2bb9b','{"caller": "customer-7", "details": {"attempt": 1}}');
INSERT INTO "meantime_audit_details" VALUES(0,7,'38febd0d0a6d600b29a9a1c3105c702d6da92c252ae7a854b1684833c00d9279','a89da7c244ff95ca7404946ac7c05ce1','{"caller": "customer-7", "details": {"attempt": 1, "status": "failed", "message": "That order cannot be refunded.", "retryable": false}}');
INSERT INTO "meantime_audit_details" VALUES(0,8,'38febd0d0a6d600b29a9a1c3105c702d6da92c252ae7a854b1684833c00d9279','b13b648349f06e951ccf0fa6715836d2','{"caller": "customer-7", "details": {"status": "failed"}}');
INSERT INTO "meantime_audit_details" VALUES(0,9,'38febd0d0a6d600b29a9a1c3105c702d6da92c252ae7a854b1684833c00d9279','e98773421915b6ee4b625cc755f109fc','{"caller": "customer-7", "details": {"arguments": {"order_id": "unknown", "amount": "5"}, "status": "pending"}}');
INSERT INTO "meantime_audit_details" VALUES(0,10,'38febd0d0a6d600b29a9a1c3105c702d6da92c252ae7a854b1684833c00d9279','0f01526037f95048df94d0a826b490a6','{"caller": "customer-7", "details": {"attempt": 1}}');
INSERT INTO "meantime_audit_details" VALUES(0,11,'38febd0d0a6d600b29a9a1c3105c702d6da92c252ae7a854b1684833c00d9279','c4c0f818383344343c93ebacdfaa4d21','{"caller": "customer-7", "details": {"attempt": 1, "cause": "ConnectionResetError"}}');
INSERT INTO "meantime_audit_details" VALUES(0,12,'38febd0d0a6d600b29a9a1c3105c702d6da92c252ae7a854b1684833c00d9279','464314ef76379dacc69eadebad1d3c14','{"caller": "customer-7", "details": {"status": "unknown"}}');
INSERT INTO "meantime_audit_details" VALUES(0,13,'38febd0d0a6d600b29a9a1c3105c702d6da92c252ae7a854b1684833c00d9279','c922bf41dc9b5896ab180b51d9bfecd7','{"caller": "customer-7", "details": {"arguments": {"order_id": "proposed", "amount": "20"}, "status": "pending_approval"}}');
INSERT INTO "meantime_audit_details" VALUES(0,14,'38febd0d0a6d600b29a9a1c3105c702d6da92c252ae7a854b1684833c00d9279','4ce9ff7d4c549c749604817bf52d57fa','{"caller": "customer-7", "details": {"binding": "52b6e3bd09f1dbb35cc175c549c7a80773c849e42e5ffc1a98d626fd9c80d70c"}}');
INSERT INTO "meantime_audit_details" VALUES(0,15,'38febd0d0a6d600b29a9a1c3105c702d6da92c252ae7a854b1684833c00d9279','ca698b2a6ecddadf3897bb5df334f374','{"caller": "customer-7", "details": {"arguments": {"order_id": "cancelled", "amount": "20"}, "status": "pending_approval"}}');
INSERT INTO "meantime_audit_details" VALUES(0,16,'38febd0d0a6d600b29a9a1c3105c702d6da92c252ae7a854b1684833c00d9279','59c1b004dd80fc8ca446f1e09a16a7f5','{"caller": "customer-7", "details": {"note": "No."}}');
INSERT INTO "meantime_audit_details" VALUES(0,17,'755f596de2681310f75547871690c074ecc6bcd0fd6c069cbb529b773f51bf1d','21fe4dc27f7f3b1395fe7391088ecf24','{"caller": "customer-8", "details": {"arguments": {}, "status": "needs_confirmation"}}');
INSERT INTO "meantime_audit_details" VALUES(0,18,'755f596de2681310f75547871690c074ecc6bcd0fd6c069cbb529b773f51bf1d','19222a502d2e2032e673ab53d4f5fc70','{"caller": "customer-8", "details": {"arguments": {"order_id": "running", "amount": "5"}, "status": "pending"}}');
INSERT INTO "meantime_audit_details" VALUES(0,19,'755f596de2681310f75547871690c074ecc6bcd0fd6c069cbb529b773f51bf1d','fee2e995129c16a14483160c66b51534','{"caller": "customer-8", "details": {"attempt": 1}}');
INSERT INTO "meantime_audit_details" VALUES(0,20,'755f596de2681310f75547871690c074ecc6bcd0fd6c069cbb529b773f51bf1d','52eded87ba64f942c2cfbc976e98e412','{"caller": "customer-8", "details": {"arguments": {"order_id": "ready", "amount": "5"}, "status": "pending"}}');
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
INSERT INTO "meantime_conversations" VALUES('9ef0c7e57ca64200a8a0eaceadfa7430','north',1.79858461876592493058e+09,'customer-7 closed 9ef0c7e57ca64200a8a0eaceadfa7430 refund pending ok failed unknown pending_approval','refund my café order. succeeded 5 failed unknown proposed 20 cancelled',1.80117661975756430618e+09,1.79858461975756430623e+09,'closed','customer-7','38febd0d0a6d600b29a9a1c3105c702d6da92c252ae7a854b1684833c00d9279','38febd0d0a6d600b29a9a1c3105c702d6da92c252ae7a854b1684833c00d9279');
INSERT INTO "meantime_conversations" VALUES('4fb496ba59e243f29519dc893fbfc151','',1.79858461925399208073e+09,'customer-8  4fb496ba59e243f29519dc893fbfc151 close_account needs_confirmation refund pending','close my account. running 5 ready',1.80117662765839552877e+09,1.79858462765839552874e+09,NULL,'customer-8','755f596de2681310f75547871690c074ecc6bcd0fd6c069cbb529b773f51bf1d','755f596de2681310f75547871690c074ecc6bcd0fd6c069cbb529b773f51bf1d');
CREATE TABLE meantime_events (
	conversation_id TEXT NOT NULL, 
	position INTEGER NOT NULL, 
	event TEXT NOT NULL, 
	words TEXT, 
	PRIMARY KEY (conversation_id, position)
);
INSERT INTO "meantime_events" VALUES('9ef0c7e57ca64200a8a0eaceadfa7430',1,'{"type":"connected","at":0.098,"model":"gemini-3.8-live","scripted":true}',NULL);
INSERT INTO "meantime_events" VALUES('9ef0c7e57ca64200a8a0eaceadfa7430',2,'{"type":"idle","at":0.099}',NULL);
INSERT INTO "meantime_events" VALUES('9ef0c7e57ca64200a8a0eaceadfa7430',3,'{"type":"transcript","at":0.107,"speaker":"caller","final":true,"interrupted":false}','{"text":"Refund my café order."}');
INSERT INTO "meantime_events" VALUES('9ef0c7e57ca64200a8a0eaceadfa7430',4,'{"type":"tool_called","at":0.109,"call_id":"fc_100001","tool":"refund"}','{"arguments":{"order_id":"succeeded","amount":5}}');
INSERT INTO "meantime_events" VALUES('9ef0c7e57ca64200a8a0eaceadfa7430',5,'{"type":"write_changed","at":0.15,"operation_id":"24519feca5bc4b64b1e125ed68887a31","tool":"refund","attempts":0,"status":"pending","certainty":"pending"}','{"outcome":{"status":"pending","message":"refund(order_id=\"succeeded\", amount=\"5\") is not finished. This is still in progress. Do not say that it is done, and do not call again: a notice will bring the outcome.","retryable":false}}');
INSERT INTO "meantime_events" VALUES('9ef0c7e57ca64200a8a0eaceadfa7430',6,'{"type":"tool_started","at":0.162,"call_id":"fc_100001","tool":"refund","operation_id":"24519feca5bc4b64b1e125ed68887a31"}',NULL);
INSERT INTO "meantime_events" VALUES('9ef0c7e57ca64200a8a0eaceadfa7430',7,'{"type":"write_changed","at":0.173,"operation_id":"24519feca5bc4b64b1e125ed68887a31","tool":"refund","attempts":1,"status":"ok","certainty":"known"}','{"outcome":{"status":"ok","message":"refund(order_id=\"succeeded\", amount=\"5\") is done.","retryable":false,"result":{"receipt":1}}}');
INSERT INTO "meantime_events" VALUES('9ef0c7e57ca64200a8a0eaceadfa7430',8,'{"type":"tool_finished","at":0.173,"call_id":"fc_100001","tool":"refund","state":"completed","seconds":0.06401607699990564,"attempts":1,"operation_id":"24519feca5bc4b64b1e125ed68887a31","status":"ok","certainty":"known"}','{"outcome":{"status":"ok","message":"refund(order_id=\"succeeded\", amount=\"5\") is done.","retryable":false,"result":{"receipt":1}}}');
INSERT INTO "meantime_events" VALUES('9ef0c7e57ca64200a8a0eaceadfa7430',9,'{"type":"tool_called","at":0.181,"call_id":"fc_100002","tool":"refund"}','{"arguments":{"order_id":"failed","amount":5}}');
INSERT INTO "meantime_events" VALUES('9ef0c7e57ca64200a8a0eaceadfa7430',10,'{"type":"write_changed","at":0.195,"operation_id":"5d69bc5b1103416f9a3ea533edde4c70","tool":"refund","attempts":0,"status":"pending","certainty":"pending"}','{"outcome":{"status":"pending","message":"refund(order_id=\"failed\", amount=\"5\") is not finished. This is still in progress. Do not say that it is done, and do not call again: a notice will bring the outcome.","retryable":false}}');
INSERT INTO "meantime_events" VALUES('9ef0c7e57ca64200a8a0eaceadfa7430',11,'{"type":"tool_started","at":0.203,"call_id":"fc_100002","tool":"refund","operation_id":"5d69bc5b1103416f9a3ea533edde4c70"}',NULL);
INSERT INTO "meantime_events" VALUES('9ef0c7e57ca64200a8a0eaceadfa7430',12,'{"type":"write_changed","at":0.213,"operation_id":"5d69bc5b1103416f9a3ea533edde4c70","tool":"refund","attempts":1,"status":"failed","certainty":"known"}','{"outcome":{"status":"failed","message":"That order cannot be refunded. refund(order_id=\"failed\", amount=\"5\") was not done.","retryable":false}}');
INSERT INTO "meantime_events" VALUES('9ef0c7e57ca64200a8a0eaceadfa7430',13,'{"type":"tool_finished","at":0.213,"call_id":"fc_100002","tool":"refund","state":"failed","seconds":0.03176944999995612,"attempts":1,"operation_id":"5d69bc5b1103416f9a3ea533edde4c70","status":"failed","certainty":"known"}','{"outcome":{"status":"failed","message":"That order cannot be refunded. refund(order_id=\"failed\", amount=\"5\") was not done.","retryable":false}}');
INSERT INTO "meantime_events" VALUES('9ef0c7e57ca64200a8a0eaceadfa7430',14,'{"type":"tool_called","at":0.222,"call_id":"fc_100003","tool":"refund"}','{"arguments":{"order_id":"unknown","amount":5}}');
INSERT INTO "meantime_events" VALUES('9ef0c7e57ca64200a8a0eaceadfa7430',15,'{"type":"write_changed","at":0.242,"operation_id":"94dd906492f645ecb9df3836f608c584","tool":"refund","attempts":0,"status":"pending","certainty":"pending"}','{"outcome":{"status":"pending","message":"refund(order_id=\"unknown\", amount=\"5\") is not finished. This is still in progress. Do not say that it is done, and do not call again: a notice will bring the outcome.","retryable":false}}');
INSERT INTO "meantime_events" VALUES('9ef0c7e57ca64200a8a0eaceadfa7430',16,'{"type":"tool_started","at":0.25,"call_id":"fc_100003","tool":"refund","operation_id":"94dd906492f645ecb9df3836f608c584"}',NULL);
INSERT INTO "meantime_events" VALUES('9ef0c7e57ca64200a8a0eaceadfa7430',17,'{"type":"write_changed","at":0.262,"operation_id":"94dd906492f645ecb9df3836f608c584","tool":"refund","attempts":1,"status":"unknown","certainty":"unknown"}','{"outcome":{"status":"unknown","message":"refund(order_id=\"unknown\", amount=\"5\") may or may not have happened. Do not say either, and do not try again. Tell the caller that it is being checked.","retryable":false}}');
INSERT INTO "meantime_events" VALUES('9ef0c7e57ca64200a8a0eaceadfa7430',18,'{"type":"tool_finished","at":0.263,"call_id":"fc_100003","tool":"refund","state":"timeout","seconds":0.04027144599967869,"attempts":1,"operation_id":"94dd906492f645ecb9df3836f608c584","status":"unknown","certainty":"unknown"}','{"outcome":{"status":"unknown","message":"refund(order_id=\"unknown\", amount=\"5\") may or may not have happened. Do not say either, and do not try again. Tell the caller that it is being checked.","retryable":false}}');
INSERT INTO "meantime_events" VALUES('9ef0c7e57ca64200a8a0eaceadfa7430',19,'{"type":"tool_called","at":0.269,"call_id":"fc_100004","tool":"refund"}','{"arguments":{"order_id":"proposed","amount":20}}');
INSERT INTO "meantime_events" VALUES('9ef0c7e57ca64200a8a0eaceadfa7430',20,'{"type":"write_changed","at":0.282,"operation_id":"a39f307aeb9443389c24b3fd7c83ec4c","tool":"refund","attempts":0,"status":"pending_approval","certainty":"pending"}','{"outcome":{"status":"pending_approval","message":"refund(order_id=\"proposed\", amount=\"20\") is waiting for approval by staff, and has not been done. Tell the caller so, and carry on. A notice will bring the outcome; it goes ahead even if they hang up.","retryable":false}}');
INSERT INTO "meantime_events" VALUES('9ef0c7e57ca64200a8a0eaceadfa7430',21,'{"type":"tool_finished","at":0.283,"call_id":"fc_100004","tool":"refund","state":"completed","seconds":0.013473561999489903,"attempts":0,"operation_id":"a39f307aeb9443389c24b3fd7c83ec4c","status":"pending_approval","certainty":"pending"}','{"outcome":{"status":"pending_approval","message":"refund(order_id=\"proposed\", amount=\"20\") is waiting for approval by staff, and has not been done. Tell the caller so, and carry on. A notice will bring the outcome; it goes ahead even if they hang up.","retryable":false}}');
INSERT INTO "meantime_events" VALUES('9ef0c7e57ca64200a8a0eaceadfa7430',22,'{"type":"tool_called","at":0.389,"call_id":"fc_100005","tool":"refund"}','{"arguments":{"order_id":"cancelled","amount":20}}');
INSERT INTO "meantime_events" VALUES('9ef0c7e57ca64200a8a0eaceadfa7430',23,'{"type":"write_changed","at":0.4,"operation_id":"dd366650b46d4ad183d7108cfa5c2023","tool":"refund","attempts":0,"status":"pending_approval","certainty":"pending"}','{"outcome":{"status":"pending_approval","message":"refund(order_id=\"cancelled\", amount=\"20\") is waiting for approval by staff, and has not been done. Tell the caller so, and carry on. A notice will bring the outcome; it goes ahead even if they hang up.","retryable":false}}');
INSERT INTO "meantime_events" VALUES('9ef0c7e57ca64200a8a0eaceadfa7430',24,'{"type":"tool_finished","at":0.4,"call_id":"fc_100005","tool":"refund","state":"completed","seconds":0.011128778000056627,"attempts":0,"operation_id":"dd366650b46d4ad183d7108cfa5c2023","status":"pending_approval","certainty":"pending"}','{"outcome":{"status":"pending_approval","message":"refund(order_id=\"cancelled\", amount=\"20\") is waiting for approval by staff, and has not been done. Tell the caller so, and carry on. A notice will bring the outcome; it goes ahead even if they hang up.","retryable":false}}');
INSERT INTO "meantime_events" VALUES('9ef0c7e57ca64200a8a0eaceadfa7430',25,'{"type":"ended","at":0.444,"reason":"closed"}',NULL);
INSERT INTO "meantime_events" VALUES('4fb496ba59e243f29519dc893fbfc151',1,'{"type":"connected","at":0.095,"model":"gemini-3.8-live","scripted":true}',NULL);
INSERT INTO "meantime_events" VALUES('4fb496ba59e243f29519dc893fbfc151',2,'{"type":"idle","at":0.095}',NULL);
INSERT INTO "meantime_events" VALUES('4fb496ba59e243f29519dc893fbfc151',3,'{"type":"transcript","at":0.103,"speaker":"caller","final":true,"interrupted":false}','{"text":"Close my account."}');
INSERT INTO "meantime_events" VALUES('4fb496ba59e243f29519dc893fbfc151',4,'{"type":"tool_called","at":0.35,"call_id":"fc_100006","tool":"close_account"}','{"arguments":{}}');
INSERT INTO "meantime_events" VALUES('4fb496ba59e243f29519dc893fbfc151',5,'{"type":"confirmation_requested","at":0.363,"operation_id":"6e67a38be9a44d4791afd90a2dafcbe8","tool":"close_account","by":["keypad","speech","tap"]}','{"read_back":"Close the account?","preface":"","question":"Close the account?"}');
INSERT INTO "meantime_events" VALUES('4fb496ba59e243f29519dc893fbfc151',6,'{"type":"tool_finished","at":0.363,"call_id":"fc_100006","tool":"close_account","state":"completed","seconds":0.013067701000181842,"attempts":0,"operation_id":"6e67a38be9a44d4791afd90a2dafcbe8","status":"needs_confirmation","certainty":"pending"}','{"outcome":{"status":"needs_confirmation","message":"Nothing is done yet. Say read_back word for word, and ask nothing else. If the caller agrees, call this tool again with the same arguments.","retryable":false,"read_back":"Close the account?","confirm_by":"speech"}}');
INSERT INTO "meantime_events" VALUES('4fb496ba59e243f29519dc893fbfc151',7,'{"type":"tool_called","at":0.366,"call_id":"fc_100007","tool":"refund"}','{"arguments":{"order_id":"running","amount":5}}');
INSERT INTO "meantime_events" VALUES('4fb496ba59e243f29519dc893fbfc151',8,'{"type":"write_changed","at":0.383,"operation_id":"d05b75e3f3364cf9bdfb1589db25dec9","tool":"refund","attempts":0,"status":"pending","certainty":"pending"}','{"outcome":{"status":"pending","message":"refund(order_id=\"running\", amount=\"5\") is not finished. This is still in progress. Do not say that it is done, and do not call again: a notice will bring the outcome.","retryable":false}}');
INSERT INTO "meantime_events" VALUES('4fb496ba59e243f29519dc893fbfc151',9,'{"type":"tool_started","at":0.394,"call_id":"fc_100007","tool":"refund","operation_id":"d05b75e3f3364cf9bdfb1589db25dec9"}',NULL);
INSERT INTO "meantime_events" VALUES('4fb496ba59e243f29519dc893fbfc151',10,'{"type":"audio","at":1.209,"seconds":0.24,"speech":false}',NULL);
INSERT INTO "meantime_events" VALUES('4fb496ba59e243f29519dc893fbfc151',11,'{"type":"audio","at":2.054,"seconds":0.24,"speech":false}',NULL);
INSERT INTO "meantime_events" VALUES('4fb496ba59e243f29519dc893fbfc151',12,'{"type":"audio","at":2.898,"seconds":0.24,"speech":false}',NULL);
INSERT INTO "meantime_events" VALUES('4fb496ba59e243f29519dc893fbfc151',13,'{"type":"audio","at":3.739,"seconds":0.24,"speech":false}',NULL);
INSERT INTO "meantime_events" VALUES('4fb496ba59e243f29519dc893fbfc151',14,'{"type":"audio","at":4.58,"seconds":0.24,"speech":false}',NULL);
INSERT INTO "meantime_events" VALUES('4fb496ba59e243f29519dc893fbfc151',15,'{"type":"audio","at":5.421,"seconds":0.24,"speech":false}',NULL);
INSERT INTO "meantime_events" VALUES('4fb496ba59e243f29519dc893fbfc151',16,'{"type":"audio","at":6.266,"seconds":0.24,"speech":false}',NULL);
INSERT INTO "meantime_events" VALUES('4fb496ba59e243f29519dc893fbfc151',17,'{"type":"audio","at":7.107,"seconds":0.24,"speech":false}',NULL);
INSERT INTO "meantime_events" VALUES('4fb496ba59e243f29519dc893fbfc151',18,'{"type":"tool_finished","at":8.366,"call_id":"fc_100007","tool":"refund","state":"completed","seconds":8.000386305000575,"attempts":0,"operation_id":"d05b75e3f3364cf9bdfb1589db25dec9","status":"pending","certainty":"pending"}','{"outcome":{"status":"pending","message":"This is still in progress. Do not say that it is done, and do not call again: a notice will bring the outcome.","retryable":false}}');
INSERT INTO "meantime_events" VALUES('4fb496ba59e243f29519dc893fbfc151',19,'{"type":"tool_called","at":8.369,"call_id":"fc_100008","tool":"refund"}','{"arguments":{"order_id":"ready","amount":5}}');
INSERT INTO "meantime_events" VALUES('4fb496ba59e243f29519dc893fbfc151',20,'{"type":"write_changed","at":8.391,"operation_id":"9a4214a724f14c8cb012d9eab3829abd","tool":"refund","attempts":0,"status":"pending","certainty":"pending"}','{"outcome":{"status":"pending","message":"refund(order_id=\"ready\", amount=\"5\") is not finished. This is still in progress. Do not say that it is done, and do not call again: a notice will bring the outcome.","retryable":false}}');
INSERT INTO "meantime_events" VALUES('4fb496ba59e243f29519dc893fbfc151',21,'{"type":"audio","at":7.948,"seconds":0.24,"speech":false}',NULL);
CREATE TABLE meantime_figures (
	tenant TEXT NOT NULL, 
	seconds INTEGER NOT NULL, 
	start BIGINT NOT NULL, 
	counts JSON NOT NULL, 
	PRIMARY KEY (tenant, seconds, start)
);
INSERT INTO "meantime_figures" VALUES('north',3600,1798581600,'{"": {"sums": {"conversations": 1, "calls": 5, "finished": 3, "success": 1, "timeout": 1, "cancellation": 0, "retries": 0, "claims_caught": 0, "dead_air": 0.3371895800000857, "without_speech": 0.3371895800000857, "scripted": 1, "seconds": 0.4444259219999367, "reconnects": 0, "tokens": 0, "estimated_dollars": 0.0}, "peaks": {"peak_parallel": 1, "longest_dead_air": 0.3371895800000857}, "results": {}, "latency": {"-40": 1, "-42": 1, "-41": 1}, "first_audio": {}}, "refund": {"sums": {"conversations": 1, "calls": 5, "finished": 3, "success": 1, "timeout": 1, "cancellation": 0, "retries": 0, "claims_caught": 0, "dead_air": 0.3300816089995351, "without_speech": 0.3300816089995351}, "peaks": {"peak_parallel": 1, "longest_dead_air": 0.3300816089995351}, "results": {}, "latency": {"-40": 1, "-42": 1, "-41": 1}, "first_audio": {}}}');
INSERT INTO "meantime_figures" VALUES('north',86400,1798502400,'{"": {"sums": {"conversations": 1, "calls": 5, "finished": 3, "success": 1, "timeout": 1, "cancellation": 0, "retries": 0, "claims_caught": 0, "dead_air": 0.3371895800000857, "without_speech": 0.3371895800000857, "scripted": 1, "seconds": 0.4444259219999367, "reconnects": 0, "tokens": 0, "estimated_dollars": 0.0}, "peaks": {"peak_parallel": 1, "longest_dead_air": 0.3371895800000857}, "results": {}, "latency": {"-40": 1, "-42": 1, "-41": 1}, "first_audio": {}}, "refund": {"sums": {"conversations": 1, "calls": 5, "finished": 3, "success": 1, "timeout": 1, "cancellation": 0, "retries": 0, "claims_caught": 0, "dead_air": 0.3300816089995351, "without_speech": 0.3300816089995351}, "peaks": {"peak_parallel": 1, "longest_dead_air": 0.3300816089995351}, "results": {}, "latency": {"-40": 1, "-42": 1, "-41": 1}, "first_audio": {}}}');
CREATE TABLE meantime_notes (
	"key" TEXT NOT NULL, 
	text TEXT NOT NULL, 
	expires_at DOUBLE NOT NULL, 
	PRIMARY KEY ("key")
);
INSERT INTO "meantime_notes" VALUES('ending CA1','<Response><Hangup/></Response>',1.79858474764628243442e+09);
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
	version INTEGER NOT NULL, preface TEXT DEFAULT '' NOT NULL, identity JSON, formerly JSON, ran_under JSON, 
	PRIMARY KEY (id), 
	CONSTRAINT meantime_once UNIQUE (fingerprint, occurrence)
);
INSERT INTO "meantime_operations" VALUES('24519feca5bc4b64b1e125ed68887a31','729c5a42aa8b8884e914e2fedc6aa7d60710760d7d3ccd8a7321746a2be13034',1,'38febd0d0a6d600b29a9a1c3105c702d6da92c252ae7a854b1684833c00d9279','north','{"id": "customer-7", "roles": ["customer"], "claims": {"sub": "customer-7", "aud": "shop", "exp": 1798584678.745393, "roles": ["customer"], "tenant": "north"}}','9ef0c7e57ca64200a8a0eaceadfa7430','fc_100001','refund','{"order_id": "succeeded", "amount": 5}','{"order_id": "succeeded", "amount": "5"}','63a183793444212ff791e79db1a6031c8a6d83976f655da9187e9f4f66fef4f4',NULL,'Shall I refund order succeeded, with amount 5?',0,'succeeded',NULL,0,0,0,NULL,0.0,'[]',1,1.79858461891271448132e+09,0,'{"status": "ok", "message": "refund(order_id=\"succeeded\", amount=\"5\") is done.", "retryable": false, "result": {"receipt": 1}}','sent',1.79858461888472247127e+09,1.79858461888472247127e+09,1.79858461892347955704e+09,1.79860621891271448133e+09,NULL,1.79858461922235870361e+09,1.79858461892347955704e+09,4,'','["order_id", "amount"]','[]','{"idempotent": false, "reconciles": true, "durable": false, "timeout": 60.0, "attempt": 1}');
INSERT INTO "meantime_operations" VALUES('5d69bc5b1103416f9a3ea533edde4c70','94c95822e31441ecd621648ad37dcad8a2a46bb7fe831e313d7a4aa531bd4547',1,'38febd0d0a6d600b29a9a1c3105c702d6da92c252ae7a854b1684833c00d9279','north','{"id": "customer-7", "roles": ["customer"], "claims": {"sub": "customer-7", "aud": "shop", "exp": 1798584678.745393, "roles": ["customer"], "tenant": "north"}}','9ef0c7e57ca64200a8a0eaceadfa7430','fc_100002','refund','{"order_id": "failed", "amount": 5}','{"order_id": "failed", "amount": "5"}','07f38c7d58461fca4d8b666993fefecec13acc7beced4ccb27a02f462c610671',NULL,'Shall I refund order failed, with amount 5?',0,'failed',NULL,0,0,0,NULL,0.0,'[]',1,1.79858461895818281172e+09,0,'{"status": "failed", "message": "That order cannot be refunded.", "retryable": false}','sent',1.79858461894934558867e+09,1.79858461894934558867e+09,1.79858461896626615527e+09,1.79860621895818281173e+09,NULL,1.79858461922559523587e+09,1.79858461896626615527e+09,4,'','["order_id", "amount"]','[]','{"idempotent": false, "reconciles": true, "durable": false, "timeout": 60.0, "attempt": 1}');
INSERT INTO "meantime_operations" VALUES('94dd906492f645ecb9df3836f608c584','e42801c98fde4004bdedbabb5bbf7c5f5e3470655760f19468eabf7a392224c5',1,'38febd0d0a6d600b29a9a1c3105c702d6da92c252ae7a854b1684833c00d9279','north','{"id": "customer-7", "roles": ["customer"], "claims": {"sub": "customer-7", "aud": "shop", "exp": 1798584678.745393, "roles": ["customer"], "tenant": "north"}}','9ef0c7e57ca64200a8a0eaceadfa7430','fc_100003','refund','{"order_id": "unknown", "amount": 5}','{"order_id": "unknown", "amount": "5"}','426530d64e2afc31960e02dd27e9dd03b10b3963fb7716d5ce02ab1d1bb6c64e',NULL,'Shall I refund order unknown, with amount 5?',0,'unknown',NULL,0,0,0,NULL,0.0,'[]',1,1798584619.00275,1,NULL,'sent',1.79858461899133157723e+09,1.79858461899133157723e+09,NULL,1798606219.00275,1.79858463079587030408e+09,1.79858461924005341532e+09,1.7985846190120546818e+09,12,'','["order_id", "amount"]','[]','{"idempotent": false, "reconciles": true, "durable": false, "timeout": 60.0, "attempt": 1}');
INSERT INTO "meantime_operations" VALUES('a39f307aeb9443389c24b3fd7c83ec4c','0373219ba08de1be84dcad1b6aeb695d564212321bbe32a83b63dd852568fe4b',1,'38febd0d0a6d600b29a9a1c3105c702d6da92c252ae7a854b1684833c00d9279','north','{"id": "customer-7", "roles": ["customer"], "claims": {"sub": "customer-7", "aud": "shop", "exp": 1798584678.745393, "roles": ["customer"], "tenant": "north"}}','9ef0c7e57ca64200a8a0eaceadfa7430','fc_100004','refund','{"order_id": "proposed", "amount": 20}','{"order_id": "proposed", "amount": "20"}','52b6e3bd09f1dbb35cc175c549c7a80773c849e42e5ffc1a98d626fd9c80d70c',NULL,'Shall I refund order proposed, with amount 20?',0,'proposed',NULL,0,0,2,'supervisor',86400.0,'["operator-1"]',0,NULL,0,NULL,NULL,1.79858461903613710405e+09,NULL,NULL,1.79867101903613710398e+09,1.79867101903613710398e+09,1.79858461924951434137e+09,NULL,2,'','["order_id", "amount"]','[]',NULL);
INSERT INTO "meantime_operations" VALUES('dd366650b46d4ad183d7108cfa5c2023','50890d13bda6e59449d8eaeba2ba50a0ecfc98bd3a1fc197a93bc931dfe03f90',1,'38febd0d0a6d600b29a9a1c3105c702d6da92c252ae7a854b1684833c00d9279','north','{"id": "customer-7", "roles": ["customer"], "claims": {"sub": "customer-7", "aud": "shop", "exp": 1798584678.745393, "roles": ["customer"], "tenant": "north"}}','9ef0c7e57ca64200a8a0eaceadfa7430','fc_100005','refund','{"order_id": "cancelled", "amount": 20}','{"order_id": "cancelled", "amount": "20"}','d61f90cf52b87b7998811b58fec2430200773dbc71af82537d8b7e40e7ca494a',NULL,'Shall I refund order cancelled, with amount 20?',0,'cancelled','rejected',0,0,2,'supervisor',86400.0,'[]',0,NULL,0,NULL,'owed',1.79858461915318727491e+09,NULL,1.79858461919618558885e+09,1.79867101915318727497e+09,NULL,1.79858461925420594212e+09,1.79858461919618558885e+09,2,'','["order_id", "amount"]','[]',NULL);
INSERT INTO "meantime_operations" VALUES('6e67a38be9a44d4791afd90a2dafcbe8','5441cef02b006fa35ad695db1f2903d129c6b7c341c8110ae798575f2d11ee00',1,'755f596de2681310f75547871690c074ecc6bcd0fd6c069cbb529b773f51bf1d',NULL,'{"id": "customer-8", "roles": ["customer"], "claims": {"sub": "customer-8", "aud": "shop", "exp": 1798584679.2312791, "roles": ["customer"]}}','4fb496ba59e243f29519dc893fbfc151','fc_100006','close_account','{}','{}','8a0cf9e549a068e2828b8ca2243fa51703a8dac2021977d43be021f1d50cb78c',NULL,'Close the account?',0,'proposed',NULL,1,0,0,NULL,0.0,'[]',0,NULL,0,NULL,NULL,1.79858461960359930996e+09,NULL,NULL,1.79858521960359930987e+09,1.79858521960359930987e+09,1.7985846353693840504e+09,NULL,0,'','[]','[]',NULL);
INSERT INTO "meantime_operations" VALUES('d05b75e3f3364cf9bdfb1589db25dec9','f07e12fba216957a47b3df67e899f1e2c17c50b3815e589aa19861dd4cb39a77',1,'755f596de2681310f75547871690c074ecc6bcd0fd6c069cbb529b773f51bf1d',NULL,'{"id": "customer-8", "roles": ["customer"], "claims": {"sub": "customer-8", "aud": "shop", "exp": 1798584679.2312791, "roles": ["customer"]}}','4fb496ba59e243f29519dc893fbfc151','fc_100007','refund','{"order_id": "running", "amount": 5}','{"order_id": "running", "amount": "5"}','0784b01ef4b98031f313fc332140f649b1c36dd023f95bf045333ffb548e1bbb',NULL,'Shall I refund order running, with amount 5?',0,'running',NULL,0,0,0,NULL,0.0,'[]',1,1.79858461963208222391e+09,0,NULL,NULL,1.79858461962044835092e+09,1.79858461962044835092e+09,NULL,1.79860621963208222387e+09,1.7985846353693840504e+09,1.7985846353693840504e+09,NULL,1,'','["order_id", "amount"]','[]','{"idempotent": false, "reconciles": true, "durable": false, "timeout": 60.0, "attempt": 1}');
INSERT INTO "meantime_operations" VALUES('9a4214a724f14c8cb012d9eab3829abd','ad438d687c78da88068db89cd6cdddd57ed1ea774b7c16be80b4acc7dd180145',1,'755f596de2681310f75547871690c074ecc6bcd0fd6c069cbb529b773f51bf1d',NULL,'{"id": "customer-8", "roles": ["customer"], "claims": {"sub": "customer-8", "aud": "shop", "exp": 1798584679.2312791, "roles": ["customer"]}}','4fb496ba59e243f29519dc893fbfc151','fc_100008','refund','{"order_id": "ready", "amount": 5}','{"order_id": "ready", "amount": "5"}','1d740975087c7cafa22613b78796f1d82e20623b9747368c61973d54cc135897',NULL,'Shall I refund order ready, with amount 5?',0,'ready',NULL,0,0,0,NULL,0.0,'[]',0,NULL,0,NULL,NULL,1798584627.62414,1798584627.62414,NULL,1798585227.62414,1798584629.62414,1798584637.62414,NULL,0,'','["order_id", "amount"]','[]',NULL);
CREATE TABLE meantime_summaries (
	conversation_id TEXT NOT NULL, 
	summary TEXT NOT NULL, 
	PRIMARY KEY (conversation_id)
);
INSERT INTO "meantime_summaries" VALUES('9ef0c7e57ca64200a8a0eaceadfa7430','{"model":"gemini-3.8-live","scripted":true,"seconds":0.4444259219999367,"calls":5,"tools":["refund"],"first_audio_p50":null,"dead_air":0.3371895800000857,"longest_dead_air":0.3371895800000857,"without_speech":0.3371895800000857,"claims_caught":0,"reconnects":0,"tokens":0,"estimated_dollars":0.0,"business_results":{}}');
INSERT INTO "meantime_summaries" VALUES('4fb496ba59e243f29519dc893fbfc151','{"model":"gemini-3.8-live","scripted":true,"seconds":6.637875469000392,"calls":2,"tools":["close_account","refund"],"first_audio_p50":null,"dead_air":4.72282177999983,"longest_dead_air":1.1060394329997507,"without_speech":6.164555137999741,"claims_caught":0,"reconnects":0,"tokens":0,"estimated_dollars":0.0,"business_results":{}}');
CREATE TABLE meantime_turns (
	conversation_id TEXT NOT NULL, 
	subject TEXT NOT NULL, 
	expires_at DOUBLE NOT NULL, 
	turns TEXT NOT NULL, 
	PRIMARY KEY (conversation_id)
);
INSERT INTO "meantime_turns" VALUES('4fb496ba59e243f29519dc893fbfc151','755f596de2681310f75547871690c074ecc6bcd0fd6c069cbb529b773f51bf1d',1.79858492765839552882e+09,'[["user","Close my account."]]');
CREATE TABLE meantime_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT meantime_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "meantime_version" VALUES('0002');
CREATE INDEX meantime_by_hand ON meantime_operations (hand_at);
CREATE INDEX meantime_by_stage ON meantime_operations (delivery, created_at);
CREATE INDEX meantime_by_subject ON meantime_operations (subject, state, settled_at);
CREATE INDEX meantime_by_conversation ON meantime_operations (conversation_id);
CREATE INDEX meantime_by_state ON meantime_operations (state, created_at);
CREATE INDEX meantime_by_delivery ON meantime_operations (subject, delivery, settled_at);
CREATE INDEX meantime_by_resource ON meantime_operations (resource, state, subject, settled_at);
CREATE INDEX meantime_by_due ON meantime_operations (due_at);
CREATE INDEX meantime_audit_by_time ON meantime_audit (at);
CREATE INDEX meantime_details_by_subject ON meantime_audit_details (subject);
CREATE TRIGGER meantime_audit_no_update BEFORE update ON meantime_audit BEGIN SELECT RAISE(ABORT, 'the audit is append-only'); END;
CREATE TRIGGER meantime_audit_no_delete BEFORE delete ON meantime_audit BEGIN SELECT RAISE(ABORT, 'the audit is append-only'); END;
CREATE INDEX meantime_conversations_by_expiry ON meantime_conversations (words_until);
CREATE INDEX meantime_conversations_by_time ON meantime_conversations (tenant, started_at, id);
CREATE INDEX meantime_conversations_by_reason ON meantime_conversations (reason, tenant, started_at, id);
CREATE INDEX meantime_conversations_by_subject ON meantime_conversations (subject);
CREATE INDEX meantime_conversations_by_first_subject ON meantime_conversations (first_subject);
CREATE INDEX meantime_notes_by_expiry ON meantime_notes (expires_at);
COMMIT;
