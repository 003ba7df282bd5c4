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
INSERT INTO "meantime_audit" VALUES(0,1,'2026-12-25T20:45:48.386280+00:00','requested','north','f3633b3717124bf89dfd409230d5b19d','6741e0d70f794563bf4ae4ab77c44ce0','refund',NULL,NULL,'ab072d165332ba4ec1f7a4093d5a953a6093748dcd71def5238596384e542cf3','3f61f797545fbd9a7a5bd3e8328685b1c1bd8eac7cfd8c1514d8ac0b046c62a5');
INSERT INTO "meantime_audit" VALUES(0,2,'2026-12-25T20:45:48.443195+00:00','started','north','f3633b3717124bf89dfd409230d5b19d','6741e0d70f794563bf4ae4ab77c44ce0','refund',NULL,NULL,'1c501352244fa4cd05c22ee97ef4053980ca4993799f144fdbb0585e688eb6db','bf6377238ecdf86f0e311f51867830bfb27480a5c80cc1e46f06017cf7c26614');
INSERT INTO "meantime_audit" VALUES(0,3,'2026-12-25T20:45:48.459540+00:00','succeeded','north','f3633b3717124bf89dfd409230d5b19d','6741e0d70f794563bf4ae4ab77c44ce0','refund',NULL,NULL,'a6b34487fea8ad95e3ac822c05c3a4dbfd3f0886bf40585d21665d6730cddc33','69ba17690fbfe2efcccbf182f87ee34f2cb47d0217008850e5e23900f310cc07');
INSERT INTO "meantime_audit" VALUES(0,4,'2026-12-25T20:45:48.471913+00:00','outcome_sent','north','f3633b3717124bf89dfd409230d5b19d','6741e0d70f794563bf4ae4ab77c44ce0','refund',NULL,NULL,'ddd09cd8bba8c126540cd34ace1549b28e51418a77f9fb48d8ceb87ff9aa792d','74d57de2e14d3a6539216f634a50a6ea8f863ebdd4fcb5e30b5824e1e220f155');
INSERT INTO "meantime_audit" VALUES(0,5,'2026-12-25T20:45:48.491663+00:00','requested','north','f3633b3717124bf89dfd409230d5b19d','81bcf0c2d3d442af8c6dab05fb55a300','refund',NULL,NULL,'4d6d3fcd8b72da5476690eac34393bb029d12c2cbf4c7464ca505145976abcab','5da0c3d3c3048331416936db8e65c85a4c2f1f772a22004ab645955acc3aae1f');
INSERT INTO "meantime_audit" VALUES(0,6,'2026-12-25T20:45:48.514004+00:00','started','north','f3633b3717124bf89dfd409230d5b19d','81bcf0c2d3d442af8c6dab05fb55a300','refund',NULL,NULL,'ea617e53fe2e38724842935b6ff93fd7e3b39d417f6f60f74083ff96e502fa72','3d5417d3c7d3fbf1f17f87db862b627eaef831dfb8e0d708e8f59e69e9aca0ec');
INSERT INTO "meantime_audit" VALUES(0,7,'2026-12-25T20:45:48.527718+00:00','failed','north','f3633b3717124bf89dfd409230d5b19d','81bcf0c2d3d442af8c6dab05fb55a300','refund',NULL,NULL,'fca8eec1c8cb3703842bd422d2d4828c0fd6a653d0cdfb368a649b75ce2b2928','bab805d97c9d1aff300398b15685a1239e67e0690294bd62c0069b5956cfc6f6');
INSERT INTO "meantime_audit" VALUES(0,8,'2026-12-25T20:45:48.540392+00:00','outcome_sent','north','f3633b3717124bf89dfd409230d5b19d','81bcf0c2d3d442af8c6dab05fb55a300','refund',NULL,NULL,'34fd8dcaacf5b1df09a0129dae5dfd8c751cc860d508a2c67481d2c7668724ac','bb7d054ec0cd3d50c991bddda869a8cafbb0261205c8b8226e98b36120ce4b47');
INSERT INTO "meantime_audit" VALUES(0,9,'2026-12-25T20:45:48.563598+00:00','requested','north','f3633b3717124bf89dfd409230d5b19d','fd05b2f0e4be4a32836890407f928112','refund',NULL,NULL,'a6f762a5fa2af1367582392ff1b4018297254e9eea5ed64859bb1db100f6288d','94f19448b8e628ce5e53780507d3ebc48b40eeeac9383e4e7bb30182bbbec8f4');
INSERT INTO "meantime_audit" VALUES(0,10,'2026-12-25T20:45:48.573951+00:00','started','north','f3633b3717124bf89dfd409230d5b19d','fd05b2f0e4be4a32836890407f928112','refund',NULL,NULL,'c88defcecfd2f48b70f6bae82a17c06647b0603f296f2794e30e60e5ca701ef2','d71dc731fe51e2b1733f8da9244fc29662d0ea828876b006bb19632a8206482e');
INSERT INTO "meantime_audit" VALUES(0,11,'2026-12-25T20:45:48.590743+00:00','unknown','north','f3633b3717124bf89dfd409230d5b19d','fd05b2f0e4be4a32836890407f928112','refund',NULL,NULL,'55a93ec79d4dc6a3b8826da5fb7faebb819036559f67df89dac8fa64821abc23','db22b9fdf89ff28fc70fde863c390c23c537c27ecf7ad5231cc912bea94ff2d7');
INSERT INTO "meantime_audit" VALUES(0,12,'2026-12-25T20:45:48.641792+00:00','outcome_sent','north','f3633b3717124bf89dfd409230d5b19d','fd05b2f0e4be4a32836890407f928112','refund',NULL,NULL,'3efbc2fc62cbabe18f3a4eab5aeff69eb32293ae6f3c186afae2f4d8c782f85f','425c78e23876d0fb9bf0ded1018c4f087a6af6a840090313c048947eb8872eb2');
INSERT INTO "meantime_audit" VALUES(0,13,'2026-12-25T20:45:48.653148+00:00','requested','north','f3633b3717124bf89dfd409230d5b19d','b1af9875b00a489f9d7d7363e4101130','refund',NULL,NULL,'26fb5a6b08a083521c8fac34e25f6fc62d218bdcc641d5e4e3bfc72d196a6b39','bb5eb3dc59f47d6ecaad2a2559025af5f98992f1a1bbc56a29c9c634ac6fbdef');
INSERT INTO "meantime_audit" VALUES(0,14,'2026-12-25T20:45:49.024270+00:00','approved','north','f3633b3717124bf89dfd409230d5b19d','b1af9875b00a489f9d7d7363e4101130','refund','operator-1',NULL,'0ab782a4f8c80f96b683e3d454078cac994df33a32acea79c43787a6c37bc910','502f6bc4c1f62cabec8bb4924a69c4d91de3beabb28c93b885bad8d270545117');
INSERT INTO "meantime_audit" VALUES(0,15,'2026-12-25T20:45:49.126520+00:00','requested','north','f3633b3717124bf89dfd409230d5b19d','58ce858f3d9b4e69a3cc8824057f804d','refund',NULL,NULL,'91ee5ef22ec91ff31b43bb85406b2c4fb52efc617e9473b2f9fdf8f5c35290e3','1cdf95f1875b052f63ba444d8e9297bd43ae4fc47ac92e96122f3448b2d82919');
INSERT INTO "meantime_audit" VALUES(0,16,'2026-12-25T20:45:49.161532+00:00','rejected','north','f3633b3717124bf89dfd409230d5b19d','58ce858f3d9b4e69a3cc8824057f804d','refund','operator-1',NULL,'ee41383db83100a216263e8a9abab9d15f906516dfe532e8ac9e28144dda60e1','e2b45401e15c46dbf88e8b8a29ca4ccc6bdabec1252d04804ac48bf6dfb49ca4');
INSERT INTO "meantime_audit" VALUES(0,17,'2026-12-25T20:45:49.337966+00:00','requested',NULL,'3069b3ad462447fbadf593b0576031ce','4377a5f05b4a4a75ad787fc2f54efe3f','close_account',NULL,NULL,'ea31816cf385e005d60adff784f1d6ede2866413351b5544eb189dd3325f2a6f','35b3bc078303a7472dc9ac08510ede4874e7a5383fbce29c162403915ef0ee04');
INSERT INTO "meantime_audit" VALUES(0,18,'2026-12-25T20:45:49.361266+00:00','requested',NULL,'3069b3ad462447fbadf593b0576031ce','ff6abec1fd2a4b00a42cc989a73c3952','refund',NULL,NULL,'3aa7f274035d66227d89615017b813ee5879ac56a55d5161c92d8586fabdaa04','45527cdc45c9993037f8e87a9247c0453c8bbad74b45a48e5d566d167f8f6446');
INSERT INTO "meantime_audit" VALUES(0,19,'2026-12-25T20:45:49.383334+00:00','started',NULL,'3069b3ad462447fbadf593b0576031ce','ff6abec1fd2a4b00a42cc989a73c3952','refund',NULL,NULL,'82d26a180c71cd5773b07bb35080905ab08c30d46b9e05e2b00054919a34c80d','ee9ca50802e92fa0f00aebfae4eefee1b219ca218391cefc53a33c435585fb4e');
INSERT INTO "meantime_audit" VALUES(0,20,'2026-12-25T20:45:57.372448+00:00','requested',NULL,'3069b3ad462447fbadf593b0576031ce','622f4987fbd84d5aa6102998d775d0b3','refund',NULL,NULL,'5f87181d4ba06fba987df42a10351f81b5fa41c05c579a58bc15fbb641aa5532','3339241a9a49a02bf772877649c948eba7d8f9eef8cd19a6f97325e72757070a');
CREATE TABLE meantime_audit_chains (
	chain INTEGER NOT NULL, 
	length BIGINT NOT NULL, 
	hash TEXT NOT NULL, 
	PRIMARY KEY (chain)
);
INSERT INTO "meantime_audit_chains" VALUES(0,20,'3339241a9a49a02bf772877649c948eba7d8f9eef8cd19a6f97325e72757070a');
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
INSERT INTO "meantime_audit_details" VALUES(0,1,'38febd0d0a6d600b29a9a1c3105c702d6da92c252ae7a854b1684833c00d9279','6255080d87fb58c7f630d57010cc4f76','{"caller": "customer-7", "details": {"arguments": {"order_id": "succeeded", "amount": "5"}, "status": "pending"}}');
INSERT INTO "meantime_audit_details" VALUES(0,2,'38febd0d0a6d600b29a9a1c3105c702d6da92c252ae7a854b1684833c00d9279','12b21e8093af51a216035344a90b8251','{"caller": "customer-7", "details": {"attempt": 1}}');
INSERT INTO "meantime_audit_details" VALUES(0,3,'38febd0d0a6d600b29a9a1c3105c702d6da92c252ae7a854b1684833c00d9279','ff6fb66a36bdb6059110d0cab5e9baa9','{"caller": "customer-7", "details": {"attempt": 1, "status": "ok", "message": "refund(order_id=\"succeeded\", amount=\"5\") is done.", "retryable": false, "result": {"receipt": 1}}}');
INSERT INTO "meantime_audit_details" VALUES(0,4,'38febd0d0a6d600b29a9a1c3105c702d6da92c252ae7a854b1684833c00d9279','1e6c70a6f0708064f5b6321cc8d22b83','{"caller": "customer-7", "details": {"status": "ok"}}');
INSERT INTO "meantime_audit_details" VALUES(0,5,'38febd0d0a6d600b29a9a1c3105c702d6da92c252ae7a854b1684833c00d9279','71e76d81d4f6039c86cfbe09bc794309','{"caller": "customer-7", "details": {"arguments": {"order_id": "failed", "amount": "5"}, "status": "pending"}}');
INSERT INTO "meantime_audit_details" VALUES(0,6,'38febd0d0a6d600b29a9a1c3105c702d6da92c252ae7a854b1684833c00d9279','eca81e219c8bb536243f93af23d4d7d0','{"caller": "customer-7", "details": {"attempt": 1}}');
INSERT INTO "meantime_audit_details" VALUES(0,7,'38febd0d0a6d600b29a9a1c3105c702d6da92c252ae7a854b1684833c00d9279','17b8ab880d0f9e40556f18d3a562b072','{"caller": "customer-7", "details": {"attempt": 1, "status": "failed", "message": "That order cannot be refunded.", "retryable": false}}');
INSERT INTO "meantime_audit_details" VALUES(0,8,'38febd0d0a6d600b29a9a1c3105c702d6da92c252ae7a854b1684833c00d9279','5b4995ffe0e00160db359e19b5ee7a69','{"caller": "customer-7", "details": {"status": "failed"}}');
INSERT INTO "meantime_audit_details" VALUES(0,9,'38febd0d0a6d600b29a9a1c3105c702d6da92c252ae7a854b1684833c00d9279','9fb5e15830b48c95fd81ca570e7b4196','{"caller": "customer-7", "details": {"arguments": {"order_id": "unknown", "amount": "5"}, "status": "pending"}}');
INSERT INTO "meantime_audit_details" VALUES(0,10,'38febd0d0a6d600b29a9a1c3105c702d6da92c252ae7a854b1684833c00d9279','fc777dacafcc7b7667c4586a6dbb806b','{"caller": "customer-7", "details": {"attempt": 1}}');
INSERT INTO "meantime_audit_details" VALUES(0,11,'38febd0d0a6d600b29a9a1c3105c702d6da92c252ae7a854b1684833c00d9279','4e919c18dcfc9b82616fa2a6b96bb40f','{"caller": "customer-7", "details": {"attempt": 1, "cause": "ConnectionResetError"}}');
INSERT INTO "meantime_audit_details" VALUES(0,12,'38febd0d0a6d600b29a9a1c3105c702d6da92c252ae7a854b1684833c00d9279','c14e65c6d8092d0b7e1c9cc10568361b','{"caller": "customer-7", "details": {"status": "unknown"}}');
INSERT INTO "meantime_audit_details" VALUES(0,13,'38febd0d0a6d600b29a9a1c3105c702d6da92c252ae7a854b1684833c00d9279','5abda0b42ea2092f8c7d007c0df49274','{"caller": "customer-7", "details": {"arguments": {"order_id": "proposed", "amount": "20"}, "status": "pending_approval"}}');
INSERT INTO "meantime_audit_details" VALUES(0,14,'38febd0d0a6d600b29a9a1c3105c702d6da92c252ae7a854b1684833c00d9279','e2866abd956aee6176b2aa003e01cae5','{"caller": "customer-7", "details": {"binding": "52b6e3bd09f1dbb35cc175c549c7a80773c849e42e5ffc1a98d626fd9c80d70c"}}');
INSERT INTO "meantime_audit_details" VALUES(0,15,'38febd0d0a6d600b29a9a1c3105c702d6da92c252ae7a854b1684833c00d9279','04b7ebc05ff5ce3e0d2c1321aecf478e','{"caller": "customer-7", "details": {"arguments": {"order_id": "cancelled", "amount": "20"}, "status": "pending_approval"}}');
INSERT INTO "meantime_audit_details" VALUES(0,16,'38febd0d0a6d600b29a9a1c3105c702d6da92c252ae7a854b1684833c00d9279','2f3103571e139c0b4aaa3210ab25eef0','{"caller": "customer-7", "details": {"note": "No."}}');
INSERT INTO "meantime_audit_details" VALUES(0,17,'755f596de2681310f75547871690c074ecc6bcd0fd6c069cbb529b773f51bf1d','767563f71ae2c527a6854e4d8d286973','{"caller": "customer-8", "details": {"arguments": {}, "status": "needs_confirmation"}}');
INSERT INTO "meantime_audit_details" VALUES(0,18,'755f596de2681310f75547871690c074ecc6bcd0fd6c069cbb529b773f51bf1d','ce36ab9446fad2882e08c3f314fb6e97','{"caller": "customer-8", "details": {"arguments": {"order_id": "running", "amount": "5"}, "status": "pending"}}');
INSERT INTO "meantime_audit_details" VALUES(0,19,'755f596de2681310f75547871690c074ecc6bcd0fd6c069cbb529b773f51bf1d','ccd56e0d25f5cf9f3f1cf342dffc5bc0','{"caller": "customer-8", "details": {"attempt": 1}}');
INSERT INTO "meantime_audit_details" VALUES(0,20,'755f596de2681310f75547871690c074ecc6bcd0fd6c069cbb529b773f51bf1d','d2aa622bd3dc43c1e571e243bdfe7a42','{"caller": "customer-8", "details": {"arguments": {"order_id": "ready", "amount": "5"}, "status": "pending"}}');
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
INSERT INTO "meantime_conversations" VALUES('f3633b3717124bf89dfd409230d5b19d','north',1.79823154821526765825e+09,'customer-7 closed f3633b3717124bf89dfd409230d5b19d refund pending ok failed unknown pending_approval','refund my café order. succeeded 5 failed unknown proposed 20 cancelled',1.80082355023925566673e+09,1.79823155023925566669e+09,'closed','customer-7','38febd0d0a6d600b29a9a1c3105c702d6da92c252ae7a854b1684833c00d9279','38febd0d0a6d600b29a9a1c3105c702d6da92c252ae7a854b1684833c00d9279');
INSERT INTO "meantime_conversations" VALUES('3069b3ad462447fbadf593b0576031ce','',1.79823154923215603826e+09,'customer-8  3069b3ad462447fbadf593b0576031ce close_account needs_confirmation refund pending','close my account. running 5 ready',1.80082355743375897407e+09,1.79823155743375897403e+09,NULL,'customer-8','755f596de2681310f75547871690c074ecc6bcd0fd6c069cbb529b773f51bf1d','755f596de2681310f75547871690c074ecc6bcd0fd6c069cbb529b773f51bf1d');
CREATE TABLE meantime_events (
	conversation_id TEXT NOT NULL, 
	position INTEGER NOT NULL, 
	event TEXT NOT NULL, 
	words TEXT, 
	PRIMARY KEY (conversation_id, position)
);
INSERT INTO "meantime_events" VALUES('f3633b3717124bf89dfd409230d5b19d',1,'{"type":"connected","at":0.149,"model":"gemini-3.8-live","scripted":true}',NULL);
INSERT INTO "meantime_events" VALUES('f3633b3717124bf89dfd409230d5b19d',2,'{"type":"idle","at":0.15}',NULL);
INSERT INTO "meantime_events" VALUES('f3633b3717124bf89dfd409230d5b19d',3,'{"type":"transcript","at":0.17,"speaker":"caller","final":true,"interrupted":false}','{"text":"Refund my café order."}');
INSERT INTO "meantime_events" VALUES('f3633b3717124bf89dfd409230d5b19d',4,'{"type":"tool_called","at":0.171,"call_id":"fc_100001","tool":"refund"}','{"arguments":{"order_id":"succeeded","amount":5}}');
INSERT INTO "meantime_events" VALUES('f3633b3717124bf89dfd409230d5b19d',5,'{"type":"write_changed","at":0.257,"operation_id":"6741e0d70f794563bf4ae4ab77c44ce0","tool":"refund","attempts":0,"status":"pending","certainty":"pending"}','{"outcome":{"status":"pending","message":"refund(order_id=\"succeeded\", amount=\"5\") is not finished. This is still in progress. Do not say that it is done, and do not call again: a notice will bring the outcome.","retryable":false}}');
INSERT INTO "meantime_events" VALUES('f3633b3717124bf89dfd409230d5b19d',6,'{"type":"tool_started","at":0.28,"call_id":"fc_100001","tool":"refund","operation_id":"6741e0d70f794563bf4ae4ab77c44ce0"}',NULL);
INSERT INTO "meantime_events" VALUES('f3633b3717124bf89dfd409230d5b19d',7,'{"type":"write_changed","at":0.292,"operation_id":"6741e0d70f794563bf4ae4ab77c44ce0","tool":"refund","attempts":1,"status":"ok","certainty":"known"}','{"outcome":{"status":"ok","message":"refund(order_id=\"succeeded\", amount=\"5\") is done.","retryable":false,"result":{"receipt":1}}}');
INSERT INTO "meantime_events" VALUES('f3633b3717124bf89dfd409230d5b19d',8,'{"type":"tool_finished","at":0.293,"call_id":"fc_100001","tool":"refund","state":"completed","seconds":0.12149658099997396,"attempts":1,"operation_id":"6741e0d70f794563bf4ae4ab77c44ce0","status":"ok","certainty":"known"}','{"outcome":{"status":"ok","message":"refund(order_id=\"succeeded\", amount=\"5\") is done.","retryable":false,"result":{"receipt":1}}}');
INSERT INTO "meantime_events" VALUES('f3633b3717124bf89dfd409230d5b19d',9,'{"type":"tool_called","at":0.304,"call_id":"fc_100002","tool":"refund"}','{"arguments":{"order_id":"failed","amount":5}}');
INSERT INTO "meantime_events" VALUES('f3633b3717124bf89dfd409230d5b19d',10,'{"type":"write_changed","at":0.329,"operation_id":"81bcf0c2d3d442af8c6dab05fb55a300","tool":"refund","attempts":0,"status":"pending","certainty":"pending"}','{"outcome":{"status":"pending","message":"refund(order_id=\"failed\", amount=\"5\") is not finished. This is still in progress. Do not say that it is done, and do not call again: a notice will bring the outcome.","retryable":false}}');
INSERT INTO "meantime_events" VALUES('f3633b3717124bf89dfd409230d5b19d',11,'{"type":"tool_started","at":0.344,"call_id":"fc_100002","tool":"refund","operation_id":"81bcf0c2d3d442af8c6dab05fb55a300"}',NULL);
INSERT INTO "meantime_events" VALUES('f3633b3717124bf89dfd409230d5b19d',12,'{"type":"write_changed","at":0.361,"operation_id":"81bcf0c2d3d442af8c6dab05fb55a300","tool":"refund","attempts":1,"status":"failed","certainty":"known"}','{"outcome":{"status":"failed","message":"That order cannot be refunded. refund(order_id=\"failed\", amount=\"5\") was not done.","retryable":false}}');
INSERT INTO "meantime_events" VALUES('f3633b3717124bf89dfd409230d5b19d',13,'{"type":"tool_finished","at":0.361,"call_id":"fc_100002","tool":"refund","state":"failed","seconds":0.05702391000022544,"attempts":1,"operation_id":"81bcf0c2d3d442af8c6dab05fb55a300","status":"failed","certainty":"known"}','{"outcome":{"status":"failed","message":"That order cannot be refunded. refund(order_id=\"failed\", amount=\"5\") was not done.","retryable":false}}');
INSERT INTO "meantime_events" VALUES('f3633b3717124bf89dfd409230d5b19d',14,'{"type":"tool_called","at":0.376,"call_id":"fc_100003","tool":"refund"}','{"arguments":{"order_id":"unknown","amount":5}}');
INSERT INTO "meantime_events" VALUES('f3633b3717124bf89dfd409230d5b19d',15,'{"type":"write_changed","at":0.393,"operation_id":"fd05b2f0e4be4a32836890407f928112","tool":"refund","attempts":0,"status":"pending","certainty":"pending"}','{"outcome":{"status":"pending","message":"refund(order_id=\"unknown\", amount=\"5\") is not finished. This is still in progress. Do not say that it is done, and do not call again: a notice will bring the outcome.","retryable":false}}');
INSERT INTO "meantime_events" VALUES('f3633b3717124bf89dfd409230d5b19d',16,'{"type":"tool_started","at":0.412,"call_id":"fc_100003","tool":"refund","operation_id":"fd05b2f0e4be4a32836890407f928112"}',NULL);
INSERT INTO "meantime_events" VALUES('f3633b3717124bf89dfd409230d5b19d',17,'{"type":"write_changed","at":0.427,"operation_id":"fd05b2f0e4be4a32836890407f928112","tool":"refund","attempts":1,"status":"unknown","certainty":"unknown"}','{"outcome":{"status":"unknown","message":"refund(order_id=\"unknown\", amount=\"5\") may or may not have happened. Do not say either, and do not try again. Tell the caller that it is being checked.","retryable":false}}');
INSERT INTO "meantime_events" VALUES('f3633b3717124bf89dfd409230d5b19d',18,'{"type":"tool_finished","at":0.428,"call_id":"fc_100003","tool":"refund","state":"timeout","seconds":0.05179707499974029,"attempts":1,"operation_id":"fd05b2f0e4be4a32836890407f928112","status":"unknown","certainty":"unknown"}','{"outcome":{"status":"unknown","message":"refund(order_id=\"unknown\", amount=\"5\") may or may not have happened. Do not say either, and do not try again. Tell the caller that it is being checked.","retryable":false}}');
INSERT INTO "meantime_events" VALUES('f3633b3717124bf89dfd409230d5b19d',19,'{"type":"tool_called","at":0.435,"call_id":"fc_100004","tool":"refund"}','{"arguments":{"order_id":"proposed","amount":20}}');
INSERT INTO "meantime_events" VALUES('f3633b3717124bf89dfd409230d5b19d',20,'{"type":"write_changed","at":0.488,"operation_id":"b1af9875b00a489f9d7d7363e4101130","tool":"refund","attempts":0,"status":"pending_approval","certainty":"pending"}','{"outcome":{"status":"pending_approval","message":"refund(order_id=\"proposed\", amount=\"20\") is waiting for approval by staff, and has not been done. Tell the caller so, and carry on. A notice will bring the outcome; it goes ahead even if they hang up.","retryable":false}}');
INSERT INTO "meantime_events" VALUES('f3633b3717124bf89dfd409230d5b19d',21,'{"type":"tool_finished","at":0.489,"call_id":"fc_100004","tool":"refund","state":"completed","seconds":0.0530907729998944,"attempts":0,"operation_id":"b1af9875b00a489f9d7d7363e4101130","status":"pending_approval","certainty":"pending"}','{"outcome":{"status":"pending_approval","message":"refund(order_id=\"proposed\", amount=\"20\") is waiting for approval by staff, and has not been done. Tell the caller so, and carry on. A notice will bring the outcome; it goes ahead even if they hang up.","retryable":false}}');
INSERT INTO "meantime_events" VALUES('f3633b3717124bf89dfd409230d5b19d',22,'{"type":"tool_called","at":0.915,"call_id":"fc_100005","tool":"refund"}','{"arguments":{"order_id":"cancelled","amount":20}}');
INSERT INTO "meantime_events" VALUES('f3633b3717124bf89dfd409230d5b19d',23,'{"type":"write_changed","at":0.957,"operation_id":"58ce858f3d9b4e69a3cc8824057f804d","tool":"refund","attempts":0,"status":"pending_approval","certainty":"pending"}','{"outcome":{"status":"pending_approval","message":"refund(order_id=\"cancelled\", amount=\"20\") is waiting for approval by staff, and has not been done. Tell the caller so, and carry on. A notice will bring the outcome; it goes ahead even if they hang up.","retryable":false}}');
INSERT INTO "meantime_events" VALUES('f3633b3717124bf89dfd409230d5b19d',24,'{"type":"tool_finished","at":0.957,"call_id":"fc_100005","tool":"refund","state":"completed","seconds":0.042247510999914084,"attempts":0,"operation_id":"58ce858f3d9b4e69a3cc8824057f804d","status":"pending_approval","certainty":"pending"}','{"outcome":{"status":"pending_approval","message":"refund(order_id=\"cancelled\", amount=\"20\") is waiting for approval by staff, and has not been done. Tell the caller so, and carry on. A notice will bring the outcome; it goes ahead even if they hang up.","retryable":false}}');
INSERT INTO "meantime_events" VALUES('f3633b3717124bf89dfd409230d5b19d',25,'{"type":"ended","at":1.005,"reason":"closed"}',NULL);
INSERT INTO "meantime_events" VALUES('3069b3ad462447fbadf593b0576031ce',1,'{"type":"connected","at":0.095,"model":"gemini-3.8-live","scripted":true}',NULL);
INSERT INTO "meantime_events" VALUES('3069b3ad462447fbadf593b0576031ce',2,'{"type":"idle","at":0.095}',NULL);
INSERT INTO "meantime_events" VALUES('3069b3ad462447fbadf593b0576031ce',3,'{"type":"transcript","at":0.102,"speaker":"caller","final":true,"interrupted":false}','{"text":"Close my account."}');
INSERT INTO "meantime_events" VALUES('3069b3ad462447fbadf593b0576031ce',4,'{"type":"tool_called","at":0.107,"call_id":"fc_100006","tool":"close_account"}','{"arguments":{}}');
INSERT INTO "meantime_events" VALUES('3069b3ad462447fbadf593b0576031ce',5,'{"type":"confirmation_requested","at":0.123,"operation_id":"4377a5f05b4a4a75ad787fc2f54efe3f","tool":"close_account","by":["keypad","speech","tap"]}','{"read_back":"Close the account?"}');
INSERT INTO "meantime_events" VALUES('3069b3ad462447fbadf593b0576031ce',6,'{"type":"tool_finished","at":0.125,"call_id":"fc_100006","tool":"close_account","state":"completed","seconds":0.018436338000356045,"attempts":0,"operation_id":"4377a5f05b4a4a75ad787fc2f54efe3f","status":"needs_confirmation","certainty":"pending"}','{"outcome":{"status":"needs_confirmation","message":"Nothing is done yet. Say read_back word for word, and ask nothing else. If the caller agrees, call this tool again with the same arguments.","retryable":false,"read_back":"Close the account?","confirm_by":"speech"}}');
INSERT INTO "meantime_events" VALUES('3069b3ad462447fbadf593b0576031ce',7,'{"type":"tool_called","at":0.127,"call_id":"fc_100007","tool":"refund"}','{"arguments":{"order_id":"running","amount":5}}');
INSERT INTO "meantime_events" VALUES('3069b3ad462447fbadf593b0576031ce',8,'{"type":"write_changed","at":0.155,"operation_id":"ff6abec1fd2a4b00a42cc989a73c3952","tool":"refund","attempts":0,"status":"pending","certainty":"pending"}','{"outcome":{"status":"pending","message":"refund(order_id=\"running\", amount=\"5\") is not finished. This is still in progress. Do not say that it is done, and do not call again: a notice will bring the outcome.","retryable":false}}');
INSERT INTO "meantime_events" VALUES('3069b3ad462447fbadf593b0576031ce',9,'{"type":"tool_started","at":0.165,"call_id":"fc_100007","tool":"refund","operation_id":"ff6abec1fd2a4b00a42cc989a73c3952"}',NULL);
INSERT INTO "meantime_events" VALUES('3069b3ad462447fbadf593b0576031ce',10,'{"type":"tool_finished","at":8.132,"call_id":"fc_100007","tool":"refund","state":"completed","seconds":8.00444404000018,"attempts":0,"operation_id":"ff6abec1fd2a4b00a42cc989a73c3952","status":"pending","certainty":"pending"}','{"outcome":{"status":"pending","message":"This is still in progress. Do not say that it is done, and do not call again: a notice will bring the outcome.","retryable":false}}');
INSERT INTO "meantime_events" VALUES('3069b3ad462447fbadf593b0576031ce',11,'{"type":"tool_called","at":8.134,"call_id":"fc_100008","tool":"refund"}','{"arguments":{"order_id":"ready","amount":5}}');
INSERT INTO "meantime_events" VALUES('3069b3ad462447fbadf593b0576031ce',12,'{"type":"write_changed","at":8.168,"operation_id":"622f4987fbd84d5aa6102998d775d0b3","tool":"refund","attempts":0,"status":"pending","certainty":"pending"}','{"outcome":{"status":"pending","message":"refund(order_id=\"ready\", amount=\"5\") is not finished. This is still in progress. Do not say that it is done, and do not call again: a notice will bring the outcome.","retryable":false}}');
CREATE TABLE meantime_figures (
	tenant TEXT NOT NULL, 
	seconds INTEGER NOT NULL, 
	start BIGINT NOT NULL, 
	counts JSON NOT NULL, 
	PRIMARY KEY (tenant, seconds, start)
);
INSERT INTO "meantime_figures" VALUES('north',3600,1798228800,'{"": {"sums": {"conversations": 1, "calls": 5, "finished": 3, "success": 1, "timeout": 1, "cancellation": 0, "retries": 0, "claims_caught": 0, "dead_air": 0.8353366249998544, "without_speech": 0.8353366249998544, "scripted": 1, "seconds": 1.00530042399987, "reconnects": 0, "tokens": 0, "estimated_dollars": 0.0}, "peaks": {"peak_parallel": 1, "longest_dead_air": 0.8353366249998544}, "results": {}, "latency": {"-35": 2, "-36": 1}, "first_audio": {}}, "refund": {"sums": {"conversations": 1, "calls": 5, "finished": 3, "success": 1, "timeout": 1, "cancellation": 0, "retries": 0, "claims_caught": 0, "dead_air": 0.8192615190000652, "without_speech": 0.8192615190000652}, "peaks": {"peak_parallel": 1, "longest_dead_air": 0.8192615190000652}, "results": {}, "latency": {"-35": 2, "-36": 1}, "first_audio": {}}}');
INSERT INTO "meantime_figures" VALUES('north',86400,1798156800,'{"": {"sums": {"conversations": 1, "calls": 5, "finished": 3, "success": 1, "timeout": 1, "cancellation": 0, "retries": 0, "claims_caught": 0, "dead_air": 0.8353366249998544, "without_speech": 0.8353366249998544, "scripted": 1, "seconds": 1.00530042399987, "reconnects": 0, "tokens": 0, "estimated_dollars": 0.0}, "peaks": {"peak_parallel": 1, "longest_dead_air": 0.8353366249998544}, "results": {}, "latency": {"-35": 2, "-36": 1}, "first_audio": {}}, "refund": {"sums": {"conversations": 1, "calls": 5, "finished": 3, "success": 1, "timeout": 1, "cancellation": 0, "retries": 0, "claims_caught": 0, "dead_air": 0.8192615190000652, "without_speech": 0.8192615190000652}, "peaks": {"peak_parallel": 1, "longest_dead_air": 0.8192615190000652}, "results": {}, "latency": {"-35": 2, "-36": 1}, "first_audio": {}}}');
CREATE TABLE meantime_notes (
	"key" TEXT NOT NULL, 
	text TEXT NOT NULL, 
	expires_at DOUBLE NOT NULL, 
	PRIMARY KEY ("key")
);
INSERT INTO "meantime_notes" VALUES('ending CA1','<Response><Hangup/></Response>',1.79823167739582109444e+09);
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
	version INTEGER NOT NULL, 
	PRIMARY KEY (id), 
	CONSTRAINT meantime_once UNIQUE (fingerprint, occurrence)
);
INSERT INTO "meantime_operations" VALUES('6741e0d70f794563bf4ae4ab77c44ce0','729c5a42aa8b8884e914e2fedc6aa7d60710760d7d3ccd8a7321746a2be13034',1,'38febd0d0a6d600b29a9a1c3105c702d6da92c252ae7a854b1684833c00d9279','north','{"id": "customer-7", "roles": ["customer"], "claims": {"sub": "customer-7", "aud": "shop", "exp": 1798231608.1377842, "roles": ["customer"], "tenant": "north"}}','f3633b3717124bf89dfd409230d5b19d','fc_100001','refund','{"order_id": "succeeded", "amount": 5}','{"order_id": "succeeded", "amount": "5"}','63a183793444212ff791e79db1a6031c8a6d83976f655da9187e9f4f66fef4f4',NULL,'Shall I refund, with order id succeeded and amount 5?',0,'succeeded',NULL,0,0,0,NULL,0.0,'[]',1,1.79823154844319462774e+09,0,'{"status": "ok", "message": "refund(order_id=\"succeeded\", amount=\"5\") is done.", "retryable": false, "result": {"receipt": 1}}','sent',1.79823154838628029828e+09,1.79823154838628029828e+09,1.79823154845953965185e+09,1.79825314844319462774e+09,NULL,1.79823154923810839657e+09,1.79823154845953965185e+09,4);
INSERT INTO "meantime_operations" VALUES('81bcf0c2d3d442af8c6dab05fb55a300','94c95822e31441ecd621648ad37dcad8a2a46bb7fe831e313d7a4aa531bd4547',1,'38febd0d0a6d600b29a9a1c3105c702d6da92c252ae7a854b1684833c00d9279','north','{"id": "customer-7", "roles": ["customer"], "claims": {"sub": "customer-7", "aud": "shop", "exp": 1798231608.1377842, "roles": ["customer"], "tenant": "north"}}','f3633b3717124bf89dfd409230d5b19d','fc_100002','refund','{"order_id": "failed", "amount": 5}','{"order_id": "failed", "amount": "5"}','07f38c7d58461fca4d8b666993fefecec13acc7beced4ccb27a02f462c610671',NULL,'Shall I refund, with order id failed and amount 5?',0,'failed',NULL,0,0,0,NULL,0.0,'[]',1,1.79823154851400446893e+09,0,'{"status": "failed", "message": "That order cannot be refunded.", "retryable": false}','sent',1.79823154849166321755e+09,1.79823154849166321755e+09,1.79823154852771806711e+09,1.79825314851400446889e+09,NULL,1.79823154924495077133e+09,1.79823154852771806711e+09,4);
INSERT INTO "meantime_operations" VALUES('fd05b2f0e4be4a32836890407f928112','e42801c98fde4004bdedbabb5bbf7c5f5e3470655760f19468eabf7a392224c5',1,'38febd0d0a6d600b29a9a1c3105c702d6da92c252ae7a854b1684833c00d9279','north','{"id": "customer-7", "roles": ["customer"], "claims": {"sub": "customer-7", "aud": "shop", "exp": 1798231608.1377842, "roles": ["customer"], "tenant": "north"}}','f3633b3717124bf89dfd409230d5b19d','fc_100003','refund','{"order_id": "unknown", "amount": 5}','{"order_id": "unknown", "amount": "5"}','426530d64e2afc31960e02dd27e9dd03b10b3963fb7716d5ce02ab1d1bb6c64e',NULL,'Shall I refund, with order id unknown and amount 5?',0,'unknown',NULL,0,0,0,NULL,0.0,'[]',1,1.79823154857395148273e+09,1,NULL,'sent',1.79823154856359767911e+09,1.79823154856359767911e+09,NULL,1.79825314857395148274e+09,1.79823156475330805771e+09,1.79823154924865388866e+09,1.79823154859074258804e+09,12);
INSERT INTO "meantime_operations" VALUES('b1af9875b00a489f9d7d7363e4101130','0373219ba08de1be84dcad1b6aeb695d564212321bbe32a83b63dd852568fe4b',1,'38febd0d0a6d600b29a9a1c3105c702d6da92c252ae7a854b1684833c00d9279','north','{"id": "customer-7", "roles": ["customer"], "claims": {"sub": "customer-7", "aud": "shop", "exp": 1798231608.1377842, "roles": ["customer"], "tenant": "north"}}','f3633b3717124bf89dfd409230d5b19d','fc_100004','refund','{"order_id": "proposed", "amount": 20}','{"order_id": "proposed", "amount": "20"}','52b6e3bd09f1dbb35cc175c549c7a80773c849e42e5ffc1a98d626fd9c80d70c',NULL,'Shall I refund, with order id proposed and amount 20?',0,'proposed',NULL,0,0,2,'supervisor',86400.0,'["operator-1"]',0,NULL,0,NULL,NULL,1.7982315486531481743e+09,NULL,NULL,1.79831794865314817432e+09,1.79831794865314817432e+09,1.79823154925031447408e+09,NULL,2);
INSERT INTO "meantime_operations" VALUES('58ce858f3d9b4e69a3cc8824057f804d','50890d13bda6e59449d8eaeba2ba50a0ecfc98bd3a1fc197a93bc931dfe03f90',1,'38febd0d0a6d600b29a9a1c3105c702d6da92c252ae7a854b1684833c00d9279','north','{"id": "customer-7", "roles": ["customer"], "claims": {"sub": "customer-7", "aud": "shop", "exp": 1798231608.1377842, "roles": ["customer"], "tenant": "north"}}','f3633b3717124bf89dfd409230d5b19d','fc_100005','refund','{"order_id": "cancelled", "amount": 20}','{"order_id": "cancelled", "amount": "20"}','d61f90cf52b87b7998811b58fec2430200773dbc71af82537d8b7e40e7ca494a',NULL,'Shall I refund, with order id cancelled and amount 20?',0,'cancelled','rejected',0,0,2,'supervisor',86400.0,'[]',0,NULL,0,NULL,'owed',1.79823154912652039523e+09,NULL,1.79823154916153240198e+09,1.7983179491265203953e+09,NULL,1.79823154925980162625e+09,1.79823154916153240198e+09,2);
INSERT INTO "meantime_operations" VALUES('4377a5f05b4a4a75ad787fc2f54efe3f','5441cef02b006fa35ad695db1f2903d129c6b7c341c8110ae798575f2d11ee00',1,'755f596de2681310f75547871690c074ecc6bcd0fd6c069cbb529b773f51bf1d',NULL,'{"id": "customer-8", "roles": ["customer"], "claims": {"sub": "customer-8", "aud": "shop", "exp": 1798231609.2014904, "roles": ["customer"]}}','3069b3ad462447fbadf593b0576031ce','fc_100006','close_account','{}','{}','8a0cf9e549a068e2828b8ca2243fa51703a8dac2021977d43be021f1d50cb78c',NULL,'Close the account?',0,'proposed',NULL,1,0,0,NULL,0.0,'[]',0,NULL,0,NULL,NULL,1.7982315493379664421e+09,NULL,NULL,1.79823214933796644214e+09,1.79823214933796644214e+09,1798231564.69253,NULL,0);
INSERT INTO "meantime_operations" VALUES('ff6abec1fd2a4b00a42cc989a73c3952','f07e12fba216957a47b3df67e899f1e2c17c50b3815e589aa19861dd4cb39a77',1,'755f596de2681310f75547871690c074ecc6bcd0fd6c069cbb529b773f51bf1d',NULL,'{"id": "customer-8", "roles": ["customer"], "claims": {"sub": "customer-8", "aud": "shop", "exp": 1798231609.2014904, "roles": ["customer"]}}','3069b3ad462447fbadf593b0576031ce','fc_100007','refund','{"order_id": "running", "amount": 5}','{"order_id": "running", "amount": "5"}','0784b01ef4b98031f313fc332140f649b1c36dd023f95bf045333ffb548e1bbb',NULL,'Shall I refund, with order id running and amount 5?',0,'running',NULL,0,0,0,NULL,0.0,'[]',1,1.79823154938333368301e+09,0,NULL,NULL,1.7982315493612658977e+09,1.7982315493612658977e+09,NULL,1.79825314938333368297e+09,1798231564.69253,1798231564.69253,NULL,1);
INSERT INTO "meantime_operations" VALUES('622f4987fbd84d5aa6102998d775d0b3','ad438d687c78da88068db89cd6cdddd57ed1ea774b7c16be80b4acc7dd180145',1,'755f596de2681310f75547871690c074ecc6bcd0fd6c069cbb529b773f51bf1d',NULL,'{"id": "customer-8", "roles": ["customer"], "claims": {"sub": "customer-8", "aud": "shop", "exp": 1798231609.2014904, "roles": ["customer"]}}','3069b3ad462447fbadf593b0576031ce','fc_100008','refund','{"order_id": "ready", "amount": 5}','{"order_id": "ready", "amount": "5"}','1d740975087c7cafa22613b78796f1d82e20623b9747368c61973d54cc135897',NULL,'Shall I refund, with order id ready and amount 5?',0,'ready',NULL,0,0,0,NULL,0.0,'[]',0,NULL,0,NULL,NULL,1.7982315573724479675e+09,1.7982315573724479675e+09,NULL,1.79823215737244796754e+09,1.79823155937244796758e+09,1.79823156737244796757e+09,NULL,0);
CREATE TABLE meantime_summaries (
	conversation_id TEXT NOT NULL, 
	summary TEXT NOT NULL, 
	PRIMARY KEY (conversation_id)
);
INSERT INTO "meantime_summaries" VALUES('f3633b3717124bf89dfd409230d5b19d','{"model":"gemini-3.8-live","scripted":true,"seconds":1.00530042399987,"calls":5,"tools":["refund"],"first_audio_p50":null,"dead_air":0.8353366249998544,"longest_dead_air":0.8353366249998544,"without_speech":0.8353366249998544,"claims_caught":0,"reconnects":0,"tokens":0,"estimated_dollars":0.0,"business_results":{}}');
INSERT INTO "meantime_summaries" VALUES('3069b3ad462447fbadf593b0576031ce','{"model":"gemini-3.8-live","scripted":true,"seconds":8.207759141999759,"calls":3,"tools":["close_account","refund"],"first_audio_p50":null,"dead_air":8.081370223999784,"longest_dead_air":8.081370223999784,"without_speech":8.081370223999784,"claims_caught":0,"reconnects":0,"tokens":0,"estimated_dollars":0.0,"business_results":{}}');
CREATE TABLE meantime_turns (
	conversation_id TEXT NOT NULL, 
	subject TEXT NOT NULL, 
	expires_at DOUBLE NOT NULL, 
	turns TEXT NOT NULL, 
	PRIMARY KEY (conversation_id)
);
INSERT INTO "meantime_turns" VALUES('3069b3ad462447fbadf593b0576031ce','755f596de2681310f75547871690c074ecc6bcd0fd6c069cbb529b773f51bf1d',1.79823185743375897407e+09,'[["user","Close my account."]]');
CREATE TABLE meantime_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT meantime_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "meantime_version" VALUES('0001');
CREATE INDEX meantime_by_state ON meantime_operations (state, created_at);
CREATE INDEX meantime_by_conversation ON meantime_operations (conversation_id);
CREATE INDEX meantime_by_delivery ON meantime_operations (subject, delivery, settled_at);
CREATE INDEX meantime_by_resource ON meantime_operations (resource, state, subject, settled_at);
CREATE INDEX meantime_by_due ON meantime_operations (due_at);
CREATE INDEX meantime_by_hand ON meantime_operations (hand_at);
CREATE INDEX meantime_by_stage ON meantime_operations (delivery, created_at);
CREATE INDEX meantime_by_subject ON meantime_operations (subject, state, settled_at);
CREATE INDEX meantime_audit_by_time ON meantime_audit (at);
CREATE INDEX meantime_details_by_subject ON meantime_audit_details (subject);
CREATE TRIGGER meantime_audit_no_update BEFORE update ON meantime_audit BEGIN SELECT RAISE(ABORT, 'the audit is append-only'); END;
CREATE TRIGGER meantime_audit_no_delete BEFORE delete ON meantime_audit BEGIN SELECT RAISE(ABORT, 'the audit is append-only'); END;
CREATE INDEX meantime_conversations_by_subject ON meantime_conversations (subject);
CREATE INDEX meantime_conversations_by_first_subject ON meantime_conversations (first_subject);
CREATE INDEX meantime_conversations_by_expiry ON meantime_conversations (words_until);
CREATE INDEX meantime_conversations_by_time ON meantime_conversations (tenant, started_at, id);
CREATE INDEX meantime_conversations_by_reason ON meantime_conversations (reason, tenant, started_at, id);
CREATE INDEX meantime_notes_by_expiry ON meantime_notes (expires_at);
COMMIT;
