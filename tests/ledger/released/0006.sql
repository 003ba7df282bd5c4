BEGIN TRANSACTION;
CREATE VIRTUAL TABLE meantime_search USING fts5(
            terms, content=meantime_passages, content_rowid=number, tokenize=ascii, columnsize=0
        );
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
INSERT INTO "meantime_audit" VALUES(0,1,'2026-12-30T03:26:32.383750+00:00','requested','north','86ae3e341b934a84995b6fab96b8d3bf','5e3e47e63fab41d18337e5d4856f92c7','refund',NULL,NULL,'b61050a6f8082f559f927d734bd06086536800efbddb4986d65cb75495e02f54','3615548d014aac8f2071d89bd5586ca2e5680b57e67b5b8b0f27e57183712127');
INSERT INTO "meantime_audit" VALUES(0,2,'2026-12-30T03:26:32.441893+00:00','started','north','86ae3e341b934a84995b6fab96b8d3bf','5e3e47e63fab41d18337e5d4856f92c7','refund',NULL,NULL,'528d772239db13a3c6bff6802862d3922ea147d4a06f4fedfe1e322c443801be','0c698144be477bf7e4d4ee805c0b13a4ed87b146a7778e244d498a752afcbbd2');
INSERT INTO "meantime_audit" VALUES(0,3,'2026-12-30T03:26:32.476123+00:00','succeeded','north','86ae3e341b934a84995b6fab96b8d3bf','5e3e47e63fab41d18337e5d4856f92c7','refund',NULL,NULL,'228eb2a5722a9fcd667eae18691eef049dc308f100421e989616469ad13ea963','defe70822873c46d949952448255eb179b295ce1bff9689db362ba70489b3c81');
INSERT INTO "meantime_audit" VALUES(0,4,'2026-12-30T03:26:32.499778+00:00','outcome_sent','north','86ae3e341b934a84995b6fab96b8d3bf','5e3e47e63fab41d18337e5d4856f92c7','refund',NULL,NULL,'49b3075f735fab54d2ec95d213e0206fe788b11d4a0c55c62d2686d769291359','745d3689f5714aaab5a809fe4626905bccc15944422449e80914657c86e01aff');
INSERT INTO "meantime_audit" VALUES(0,5,'2026-12-30T03:26:32.537948+00:00','requested','north','86ae3e341b934a84995b6fab96b8d3bf','cce17366f3484b86a1cc7bc96674bbd1','refund',NULL,NULL,'6a205b4ec4938cdac26c9b594024cd7b61de6543fe61fc6cb02dabc290aceb3f','544a1665740697d54669aec4e649b2709f0cef0600505ab991321fcfa15b86a7');
INSERT INTO "meantime_audit" VALUES(0,6,'2026-12-30T03:26:32.555749+00:00','started','north','86ae3e341b934a84995b6fab96b8d3bf','cce17366f3484b86a1cc7bc96674bbd1','refund',NULL,NULL,'65be4069d2ace40d564914f71bb645122af090d625db929e1f09b4e649168c38','ba74d0eda8e2f8031e5ee0100141fcc67da2b57b07287e6ef312b34cbe1bcc1b');
INSERT INTO "meantime_audit" VALUES(0,7,'2026-12-30T03:26:32.565551+00:00','failed','north','86ae3e341b934a84995b6fab96b8d3bf','cce17366f3484b86a1cc7bc96674bbd1','refund',NULL,NULL,'6207fd999cacbd71d93c9595fd88645e5da7bc863f9788c94c9ac0ae620ce494','647ca9fa9b908b8e0225f78062e81b618b3c9f23d93a12b6a0e3830b2da62641');
INSERT INTO "meantime_audit" VALUES(0,8,'2026-12-30T03:26:32.647480+00:00','outcome_sent','north','86ae3e341b934a84995b6fab96b8d3bf','cce17366f3484b86a1cc7bc96674bbd1','refund',NULL,NULL,'af49d1e2b3b92920fc07f2d2f891d41803e9b4dc6927054da031c314f9d041b1','c4598b2f962778e28a80724dcc1c6146cd242722da2415eb0d56ad4ad21121f6');
INSERT INTO "meantime_audit" VALUES(0,9,'2026-12-30T03:26:32.726047+00:00','requested','north','86ae3e341b934a84995b6fab96b8d3bf','040af83787ef4e1aa40a52053fc6ad31','refund',NULL,NULL,'3a20396464cf8bc549195fe070e1020b6c3de31def8df2718c7d943c67058320','7151881bf8e88eb55fbac4faa888f9ea042897d4bd5affc214b6b463c4d0385d');
INSERT INTO "meantime_audit" VALUES(0,10,'2026-12-30T03:26:32.799122+00:00','started','north','86ae3e341b934a84995b6fab96b8d3bf','040af83787ef4e1aa40a52053fc6ad31','refund',NULL,NULL,'ddcec1df860d9be52d4cde53ff8c52b2c3e6c5680217e5db44ecd5a6f6aa672a','79bc05d38020140f305d39096361ebb183e6bd18516ad39a364bbd4cdd40b84a');
INSERT INTO "meantime_audit" VALUES(0,11,'2026-12-30T03:26:32.813854+00:00','unknown','north','86ae3e341b934a84995b6fab96b8d3bf','040af83787ef4e1aa40a52053fc6ad31','refund',NULL,NULL,'15f9d975aa0dcf110dfa3eabd247aae042582acd670198d1be9f1280c8357ce6','8b907369d07925199a54e376fe490ec62ac3678003a6ac04c050a491a3bb70ec');
INSERT INTO "meantime_audit" VALUES(0,12,'2026-12-30T03:26:32.827202+00:00','outcome_sent','north','86ae3e341b934a84995b6fab96b8d3bf','040af83787ef4e1aa40a52053fc6ad31','refund',NULL,NULL,'7e46c85ea6895e907d1ec81502077eb75350c199a72e8458163784fa07ff21ce','21da013f0156d8a6789dece7421f5a2ef220196ef867719ef1b0086a6ab0c3df');
INSERT INTO "meantime_audit" VALUES(0,13,'2026-12-30T03:26:32.851324+00:00','requested','north','86ae3e341b934a84995b6fab96b8d3bf','1a84f3df9d8541caadd4d7ae8407653a','refund',NULL,NULL,'81cf96ca1a7e5ad97c1553bca722bf8acb5071eb53682ac7494006900f10ef57','3e7023e260ec66004dcccc1fbb87da9665d7e452526af4b45aaed427eab57fbd');
INSERT INTO "meantime_audit" VALUES(0,14,'2026-12-30T03:26:32.952789+00:00','approved','north','86ae3e341b934a84995b6fab96b8d3bf','1a84f3df9d8541caadd4d7ae8407653a','refund','operator-1',NULL,'ed2f1e3c29fad2036a05ad55d78d224c44ff6ecff20606abc258b0f2938937ea','1c75c1ce51d475c2a6b6ebcd3a59449fa36c59a30b26da66eeedec8bb10851d2');
INSERT INTO "meantime_audit" VALUES(0,15,'2026-12-30T03:26:33.048893+00:00','requested','north','86ae3e341b934a84995b6fab96b8d3bf','e96b50c4500d44d58c7803bb36c5b131','refund',NULL,NULL,'7e56d58cc60a7262bcda2162f7b02f8344952f947e5b84fe3ef8ea748b8c8fb3','42e17167375ae19f1ae6a0e8585fef8be01e7d7f33eb1554a12a966bdc9fbf90');
INSERT INTO "meantime_audit" VALUES(0,16,'2026-12-30T03:26:33.123442+00:00','rejected','north','86ae3e341b934a84995b6fab96b8d3bf','e96b50c4500d44d58c7803bb36c5b131','refund','operator-1',NULL,'203f5aa8f9f25f50731cefeda8725f3251eb13a5c7e1539d772556d51376218b','435cc154ce5d9e9911eae6e99ef017f4823719ab61d26da2b51bb24997e48ea5');
INSERT INTO "meantime_audit" VALUES(0,17,'2026-12-30T03:26:33.164162+00:00','call_ended','north','86ae3e341b934a84995b6fab96b8d3bf',NULL,'',NULL,NULL,'519eeb04ff618f8943b8239b40437942ea2e4f57ddcf85e533eeff5f0af294ba','9611b1a0a86a852c63ad293bc3fd51acbdff681ef2f0ac98eede618a81c8a28d');
INSERT INTO "meantime_audit" VALUES(0,18,'2026-12-30T03:26:33.655976+00:00','requested',NULL,'9550e85488874b5b917599a39b67d81e','f29c2de2bdc64de4a85d87f2f57ae030','close_account',NULL,NULL,'eab0832253d6cbbd08e86b53c5c57f88979cfd22b0dd6ab9f3219881dcd4779d','dff608487943fc3d50c1f79ea269b3bde9b9b9242c82ae9a0f82df57585394e5');
INSERT INTO "meantime_audit" VALUES(0,19,'2026-12-30T03:26:33.692065+00:00','requested',NULL,'9550e85488874b5b917599a39b67d81e','cc0ce64f331748fe8c1f355c7f221167','refund',NULL,NULL,'c5277ce9a454250f05dd9954365f3c08fa63f266ba704449611b34de21303a6a','c0862eb7f05be59a3f8246ad0454019503b31829fef8c90ecf025943e5e19897');
INSERT INTO "meantime_audit" VALUES(0,20,'2026-12-30T03:26:33.696993+00:00','started',NULL,'9550e85488874b5b917599a39b67d81e','cc0ce64f331748fe8c1f355c7f221167','refund',NULL,NULL,'73a70a05344a67035223b948dfc47093d0999793247f2dfb5b709066f537f0ec','c95ac1aa78a748d73c618690c4f2337f661febb2eb338094bff0e9224b95762e');
INSERT INTO "meantime_audit" VALUES(0,21,'2026-12-30T03:26:41.702029+00:00','requested',NULL,'9550e85488874b5b917599a39b67d81e','1d853bbc303a459faad8a7aa2bd0804f','refund',NULL,NULL,'97d5861a91ef5c590cd79df447368b081af96a9c74e179c00bf515b669d28730','4ac4e4af50aba1afbf43400428def7ba61063991c6683b176d9b056620bc4328');
CREATE TABLE meantime_audit_chains (
	chain INTEGER NOT NULL, 
	length BIGINT NOT NULL, 
	hash TEXT NOT NULL, 
	PRIMARY KEY (chain)
);
INSERT INTO "meantime_audit_chains" VALUES(0,21,'4ac4e4af50aba1afbf43400428def7ba61063991c6683b176d9b056620bc4328');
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
INSERT INTO "meantime_audit_details" VALUES(0,1,'38febd0d0a6d600b29a9a1c3105c702d6da92c252ae7a854b1684833c00d9279','636607a61347806299e07e65d1c162ec','{"caller": "customer-7", "details": {"arguments": {"order_id": "succeeded", "amount": "5"}, "status": "pending"}}');
INSERT INTO "meantime_audit_details" VALUES(0,2,'38febd0d0a6d600b29a9a1c3105c702d6da92c252ae7a854b1684833c00d9279','359fce144b651193d6fe65c19f105ba2','{"caller": "customer-7", "details": {"attempt": 1}}');
INSERT INTO "meantime_audit_details" VALUES(0,3,'38febd0d0a6d600b29a9a1c3105c702d6da92c252ae7a854b1684833c00d9279','6f7dd174e1931517a7fe9be31d02d4aa','{"caller": "customer-7", "details": {"attempt": 1, "status": "ok", "message": "refund(order_id=\"succeeded\", amount=\"5\") is done.", "retryable": false, "result": {"receipt": 1}}}');
INSERT INTO "meantime_audit_details" VALUES(0,4,'38febd0d0a6d600b29a9a1c3105c702d6da92c252ae7a854b1684833c00d9279','eb4f602f31be09618b85284cbb91c123','{"caller": "customer-7", "details": {"status": "ok"}}');
INSERT INTO "meantime_audit_details" VALUES(0,5,'38febd0d0a6d600b29a9a1c3105c702d6da92c252ae7a854b1684833c00d9279','d7b1c8c0c0e10595ade43a86c58f30e1','{"caller": "customer-7", "details": {"arguments": {"order_id": "failed", "amount": "5"}, "status": "pending"}}');
INSERT INTO "meantime_audit_details" VALUES(0,6,'38febd0d0a6d600b29a9a1c3105c702d6da92c252ae7a854b1684833c00d9279','a5bf29576547c40184b05f1d34edf9f4','{"caller": "customer-7", "details": {"attempt": 1}}');
INSERT INTO "meantime_audit_details" VALUES(0,7,'38febd0d0a6d600b29a9a1c3105c702d6da92c252ae7a854b1684833c00d9279','cabbf46e0b88308229a5fc8bedd62f3d','{"caller": "customer-7", "details": {"attempt": 1, "status": "failed", "message": "That order cannot be refunded.", "retryable": false}}');
INSERT INTO "meantime_audit_details" VALUES(0,8,'38febd0d0a6d600b29a9a1c3105c702d6da92c252ae7a854b1684833c00d9279','a38ee43bdd0a9af72d88856af7ac4b65','{"caller": "customer-7", "details": {"status": "failed"}}');
INSERT INTO "meantime_audit_details" VALUES(0,9,'38febd0d0a6d600b29a9a1c3105c702d6da92c252ae7a854b1684833c00d9279','9c21e1d397c340f284ca3265c9541414','{"caller": "customer-7", "details": {"arguments": {"order_id": "unknown", "amount": "5"}, "status": "pending"}}');
INSERT INTO "meantime_audit_details" VALUES(0,10,'38febd0d0a6d600b29a9a1c3105c702d6da92c252ae7a854b1684833c00d9279','6b4853f45a57de302fcd9361763114bc','{"caller": "customer-7", "details": {"attempt": 1}}');
INSERT INTO "meantime_audit_details" VALUES(0,11,'38febd0d0a6d600b29a9a1c3105c702d6da92c252ae7a854b1684833c00d9279','d283252901463f74b3044b966b678cf6','{"caller": "customer-7", "details": {"attempt": 1, "cause": "ConnectionResetError"}}');
INSERT INTO "meantime_audit_details" VALUES(0,12,'38febd0d0a6d600b29a9a1c3105c702d6da92c252ae7a854b1684833c00d9279','3b8721a8d213909208282d99e6344264','{"caller": "customer-7", "details": {"status": "unknown"}}');
INSERT INTO "meantime_audit_details" VALUES(0,13,'38febd0d0a6d600b29a9a1c3105c702d6da92c252ae7a854b1684833c00d9279','b947cba2cbe84a9be01e3b482075c5d9','{"caller": "customer-7", "details": {"arguments": {"order_id": "proposed", "amount": "20"}, "status": "pending_approval"}}');
INSERT INTO "meantime_audit_details" VALUES(0,14,'38febd0d0a6d600b29a9a1c3105c702d6da92c252ae7a854b1684833c00d9279','e2942a0d70ceda298b810560c908bffb','{"caller": "customer-7", "details": {"binding": "52b6e3bd09f1dbb35cc175c549c7a80773c849e42e5ffc1a98d626fd9c80d70c"}}');
INSERT INTO "meantime_audit_details" VALUES(0,15,'38febd0d0a6d600b29a9a1c3105c702d6da92c252ae7a854b1684833c00d9279','ea2fc649c6e7dda59f5e78cb19f61be3','{"caller": "customer-7", "details": {"arguments": {"order_id": "cancelled", "amount": "20"}, "status": "pending_approval"}}');
INSERT INTO "meantime_audit_details" VALUES(0,16,'38febd0d0a6d600b29a9a1c3105c702d6da92c252ae7a854b1684833c00d9279','8ffc1c030f6a40b66d0395ebc34edbad','{"caller": "customer-7", "details": {"note": "No."}}');
INSERT INTO "meantime_audit_details" VALUES(0,17,'38febd0d0a6d600b29a9a1c3105c702d6da92c252ae7a854b1684833c00d9279','213e1c75f2c458dd2330bd9908e5759b','{"caller": "customer-7", "details": {"started_at": "2026-12-30T03:26:32+00:00", "reason": "closed", "seconds": 0.964, "transferred_to": null, "stats": {"tool_calls": 5, "business_results": {}, "claims_caught": 0, "reconnects": 0, "dead_air_seconds": 0.821, "estimated_dollars": 0.0}, "writes": [{"operation_id": "5e3e47e63fab41d18337e5d4856f92c7", "tool": "refund", "status": "ok"}, {"operation_id": "cce17366f3484b86a1cc7bc96674bbd1", "tool": "refund", "status": "failed"}, {"operation_id": "040af83787ef4e1aa40a52053fc6ad31", "tool": "refund", "status": "unknown"}, {"operation_id": "1a84f3df9d8541caadd4d7ae8407653a", "tool": "refund", "status": "pending_approval"}, {"operation_id": "e96b50c4500d44d58c7803bb36c5b131", "tool": "refund", "status": "declined"}]}}');
INSERT INTO "meantime_audit_details" VALUES(0,18,'755f596de2681310f75547871690c074ecc6bcd0fd6c069cbb529b773f51bf1d','3982e23d775fbc106883c6fd3e06dabc','{"caller": "customer-8", "details": {"arguments": {}, "prepared": {"balance": "4.50"}, "status": "needs_confirmation"}}');
INSERT INTO "meantime_audit_details" VALUES(0,19,'755f596de2681310f75547871690c074ecc6bcd0fd6c069cbb529b773f51bf1d','25932b954cfc00b417b02fe9d88f846f','{"caller": "customer-8", "details": {"arguments": {"order_id": "running", "amount": "5"}, "status": "pending"}}');
INSERT INTO "meantime_audit_details" VALUES(0,20,'755f596de2681310f75547871690c074ecc6bcd0fd6c069cbb529b773f51bf1d','fe7743b8a1460fa0745cddadb6628865','{"caller": "customer-8", "details": {"attempt": 1}}');
INSERT INTO "meantime_audit_details" VALUES(0,21,'755f596de2681310f75547871690c074ecc6bcd0fd6c069cbb529b773f51bf1d','f4e16c05781ef4fe25ebd70662202b1b','{"caller": "customer-8", "details": {"arguments": {"order_id": "ready", "amount": "5"}, "status": "pending"}}');
CREATE TABLE meantime_call_back_refusals (
	subject TEXT NOT NULL, 
	refused_at DOUBLE NOT NULL, 
	PRIMARY KEY (subject)
);
CREATE TABLE meantime_call_backs (
	operation_id TEXT NOT NULL, 
	subject TEXT NOT NULL, 
	attempts INTEGER NOT NULL, 
	due_at DOUBLE, 
	"key" TEXT, 
	dialled_at DOUBLE, 
	result TEXT, 
	PRIMARY KEY (operation_id)
);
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
INSERT INTO "meantime_conversations" VALUES('86ae3e341b934a84995b6fab96b8d3bf','north',1798601192.21453,'','',1.80119319323812103264e+09,1.79860119323812103278e+09,'closed','customer-7','38febd0d0a6d600b29a9a1c3105c702d6da92c252ae7a854b1684833c00d9279','38febd0d0a6d600b29a9a1c3105c702d6da92c252ae7a854b1684833c00d9279');
INSERT INTO "meantime_conversations" VALUES('9550e85488874b5b917599a39b67d81e','',1.7986011932148394585e+09,'','',1.80119320174385404587e+09,1.79860120174385404584e+09,NULL,'customer-8','755f596de2681310f75547871690c074ecc6bcd0fd6c069cbb529b773f51bf1d','755f596de2681310f75547871690c074ecc6bcd0fd6c069cbb529b773f51bf1d');
CREATE TABLE meantime_events (
	conversation_id TEXT NOT NULL, 
	position INTEGER NOT NULL, 
	event TEXT NOT NULL, 
	words TEXT, 
	PRIMARY KEY (conversation_id, position)
);
INSERT INTO "meantime_events" VALUES('86ae3e341b934a84995b6fab96b8d3bf',1,'{"type":"connected","at":0.133,"model":"gemini-3.8-live","scripted":true}',NULL);
INSERT INTO "meantime_events" VALUES('86ae3e341b934a84995b6fab96b8d3bf',2,'{"type":"idle","at":0.133}',NULL);
INSERT INTO "meantime_events" VALUES('86ae3e341b934a84995b6fab96b8d3bf',3,'{"type":"transcript","at":0.142,"speaker":"caller","final":true,"interrupted":false}','{"text":"Refund my café order."}');
INSERT INTO "meantime_events" VALUES('86ae3e341b934a84995b6fab96b8d3bf',4,'{"type":"tool_called","at":0.144,"call_id":"fc_100001","tool":"refund"}','{"arguments":{"order_id":"succeeded","amount":5}}');
INSERT INTO "meantime_events" VALUES('86ae3e341b934a84995b6fab96b8d3bf',5,'{"type":"write_changed","at":0.242,"operation_id":"5e3e47e63fab41d18337e5d4856f92c7","tool":"refund","attempts":0,"status":"pending","certainty":"pending"}','{"outcome":{"status":"pending","message":"refund(order_id=\"succeeded\", amount=\"5\") is not done yet. A notice will bring the outcome, so do not call again.","retryable":false}}');
INSERT INTO "meantime_events" VALUES('86ae3e341b934a84995b6fab96b8d3bf',6,'{"type":"tool_started","at":0.27,"call_id":"fc_100001","tool":"refund","operation_id":"5e3e47e63fab41d18337e5d4856f92c7"}',NULL);
INSERT INTO "meantime_events" VALUES('86ae3e341b934a84995b6fab96b8d3bf',7,'{"type":"write_changed","at":0.3,"operation_id":"5e3e47e63fab41d18337e5d4856f92c7","tool":"refund","attempts":1,"status":"ok","certainty":"known"}','{"outcome":{"status":"ok","message":"refund(order_id=\"succeeded\", amount=\"5\") is done.","retryable":false,"result":{"receipt":1}}}');
INSERT INTO "meantime_events" VALUES('86ae3e341b934a84995b6fab96b8d3bf',8,'{"type":"tool_finished","at":0.301,"call_id":"fc_100001","tool":"refund","state":"completed","seconds":0.1564248070008034,"attempts":1,"operation_id":"5e3e47e63fab41d18337e5d4856f92c7","status":"ok","certainty":"known"}','{"outcome":{"status":"ok","message":"refund(order_id=\"succeeded\", amount=\"5\") is done.","retryable":false,"result":{"receipt":1}}}');
INSERT INTO "meantime_events" VALUES('86ae3e341b934a84995b6fab96b8d3bf',9,'{"type":"tool_called","at":0.323,"call_id":"fc_100002","tool":"refund"}','{"arguments":{"order_id":"failed","amount":5}}');
INSERT INTO "meantime_events" VALUES('86ae3e341b934a84995b6fab96b8d3bf',10,'{"type":"write_changed","at":0.355,"operation_id":"cce17366f3484b86a1cc7bc96674bbd1","tool":"refund","attempts":0,"status":"pending","certainty":"pending"}','{"outcome":{"status":"pending","message":"refund(order_id=\"failed\", amount=\"5\") is not done yet. A notice will bring the outcome, so do not call again.","retryable":false}}');
INSERT INTO "meantime_events" VALUES('86ae3e341b934a84995b6fab96b8d3bf',11,'{"type":"tool_started","at":0.369,"call_id":"fc_100002","tool":"refund","operation_id":"cce17366f3484b86a1cc7bc96674bbd1"}',NULL);
INSERT INTO "meantime_events" VALUES('86ae3e341b934a84995b6fab96b8d3bf',12,'{"type":"write_changed","at":0.381,"operation_id":"cce17366f3484b86a1cc7bc96674bbd1","tool":"refund","attempts":1,"status":"failed","certainty":"known"}','{"outcome":{"status":"failed","message":"That order cannot be refunded. refund(order_id=\"failed\", amount=\"5\") was not done.","retryable":false}}');
INSERT INTO "meantime_events" VALUES('86ae3e341b934a84995b6fab96b8d3bf',13,'{"type":"tool_finished","at":0.382,"call_id":"fc_100002","tool":"refund","state":"failed","seconds":0.059064002000013716,"attempts":1,"operation_id":"cce17366f3484b86a1cc7bc96674bbd1","status":"failed","certainty":"known"}','{"outcome":{"status":"failed","message":"That order cannot be refunded. refund(order_id=\"failed\", amount=\"5\") was not done.","retryable":false}}');
INSERT INTO "meantime_events" VALUES('86ae3e341b934a84995b6fab96b8d3bf',14,'{"type":"tool_called","at":0.41,"call_id":"fc_100003","tool":"refund"}','{"arguments":{"order_id":"unknown","amount":5}}');
INSERT INTO "meantime_events" VALUES('86ae3e341b934a84995b6fab96b8d3bf',15,'{"type":"write_changed","at":0.567,"operation_id":"040af83787ef4e1aa40a52053fc6ad31","tool":"refund","attempts":0,"status":"pending","certainty":"pending"}','{"outcome":{"status":"pending","message":"refund(order_id=\"unknown\", amount=\"5\") is not done yet. A notice will bring the outcome, so do not call again.","retryable":false}}');
INSERT INTO "meantime_events" VALUES('86ae3e341b934a84995b6fab96b8d3bf',16,'{"type":"tool_started","at":0.612,"call_id":"fc_100003","tool":"refund","operation_id":"040af83787ef4e1aa40a52053fc6ad31"}',NULL);
INSERT INTO "meantime_events" VALUES('86ae3e341b934a84995b6fab96b8d3bf',17,'{"type":"write_changed","at":0.628,"operation_id":"040af83787ef4e1aa40a52053fc6ad31","tool":"refund","attempts":1,"status":"unknown","certainty":"unknown"}','{"outcome":{"status":"unknown","message":"refund(order_id=\"unknown\", amount=\"5\") may or may not have happened. Do not say either, and do not try again. Tell the caller that it is being checked.","retryable":false}}');
INSERT INTO "meantime_events" VALUES('86ae3e341b934a84995b6fab96b8d3bf',18,'{"type":"tool_finished","at":0.629,"call_id":"fc_100003","tool":"refund","state":"timeout","seconds":0.21834250099982455,"attempts":1,"operation_id":"040af83787ef4e1aa40a52053fc6ad31","status":"unknown","certainty":"unknown"}','{"outcome":{"status":"unknown","message":"refund(order_id=\"unknown\", amount=\"5\") may or may not have happened. Do not say either, and do not try again. Tell the caller that it is being checked.","retryable":false}}');
INSERT INTO "meantime_events" VALUES('86ae3e341b934a84995b6fab96b8d3bf',19,'{"type":"tool_called","at":0.64,"call_id":"fc_100004","tool":"refund"}','{"arguments":{"order_id":"proposed","amount":20}}');
INSERT INTO "meantime_events" VALUES('86ae3e341b934a84995b6fab96b8d3bf',20,'{"type":"write_changed","at":0.671,"operation_id":"1a84f3df9d8541caadd4d7ae8407653a","tool":"refund","attempts":0,"status":"pending_approval","certainty":"pending"}','{"outcome":{"status":"pending_approval","message":"refund(order_id=\"proposed\", amount=\"20\") is not done yet. It is waiting for approval by staff, even if the caller hangs up. Tell them so. A notice will bring the outcome.","retryable":false}}');
INSERT INTO "meantime_events" VALUES('86ae3e341b934a84995b6fab96b8d3bf',21,'{"type":"tool_finished","at":0.671,"call_id":"fc_100004","tool":"refund","state":"completed","seconds":0.03094547699947725,"attempts":0,"operation_id":"1a84f3df9d8541caadd4d7ae8407653a","status":"pending_approval","certainty":"pending"}','{"outcome":{"status":"pending_approval","message":"refund(order_id=\"proposed\", amount=\"20\") is not done yet. It is waiting for approval by staff, even if the caller hangs up. Tell them so. A notice will bring the outcome.","retryable":false}}');
INSERT INTO "meantime_events" VALUES('86ae3e341b934a84995b6fab96b8d3bf',22,'{"type":"tool_called","at":0.839,"call_id":"fc_100005","tool":"refund"}','{"arguments":{"order_id":"cancelled","amount":20}}');
INSERT INTO "meantime_events" VALUES('86ae3e341b934a84995b6fab96b8d3bf',23,'{"type":"write_changed","at":0.869,"operation_id":"e96b50c4500d44d58c7803bb36c5b131","tool":"refund","attempts":0,"status":"pending_approval","certainty":"pending"}','{"outcome":{"status":"pending_approval","message":"refund(order_id=\"cancelled\", amount=\"20\") is not done yet. It is waiting for approval by staff, even if the caller hangs up. Tell them so. A notice will bring the outcome.","retryable":false}}');
INSERT INTO "meantime_events" VALUES('86ae3e341b934a84995b6fab96b8d3bf',24,'{"type":"tool_finished","at":0.87,"call_id":"fc_100005","tool":"refund","state":"completed","seconds":0.03038900299998204,"attempts":0,"operation_id":"e96b50c4500d44d58c7803bb36c5b131","status":"pending_approval","certainty":"pending"}','{"outcome":{"status":"pending_approval","message":"refund(order_id=\"cancelled\", amount=\"20\") is not done yet. It is waiting for approval by staff, even if the caller hangs up. Tell them so. A notice will bring the outcome.","retryable":false}}');
INSERT INTO "meantime_events" VALUES('86ae3e341b934a84995b6fab96b8d3bf',25,'{"type":"ended","at":0.964,"reason":"closed"}',NULL);
INSERT INTO "meantime_events" VALUES('9550e85488874b5b917599a39b67d81e',1,'{"type":"connected","at":0.136,"model":"gemini-3.8-live","scripted":true}',NULL);
INSERT INTO "meantime_events" VALUES('9550e85488874b5b917599a39b67d81e',2,'{"type":"idle","at":0.136}',NULL);
INSERT INTO "meantime_events" VALUES('9550e85488874b5b917599a39b67d81e',3,'{"type":"transcript","at":0.179,"speaker":"caller","final":true,"interrupted":false}','{"text":"Close my account."}');
INSERT INTO "meantime_events" VALUES('9550e85488874b5b917599a39b67d81e',4,'{"type":"tool_called","at":0.181,"call_id":"fc_100006","tool":"close_account"}','{"arguments":{}}');
INSERT INTO "meantime_events" VALUES('9550e85488874b5b917599a39b67d81e',5,'{"type":"confirmation_requested","at":0.464,"operation_id":"f29c2de2bdc64de4a85d87f2f57ae030","tool":"close_account","by":["keypad","speech","tap"]}','{"read_back":"Close the account?","preface":"","question":"Close the account?"}');
INSERT INTO "meantime_events" VALUES('9550e85488874b5b917599a39b67d81e',6,'{"type":"tool_finished","at":0.465,"call_id":"fc_100006","tool":"close_account","state":"completed","seconds":0.2831582189992332,"attempts":0,"operation_id":"f29c2de2bdc64de4a85d87f2f57ae030","status":"needs_confirmation","certainty":"pending"}','{"outcome":{"status":"needs_confirmation","message":"Not done yet: call again once they agree. Now ask them the question in say, word for word.","retryable":false,"read_back":"Close the account?","confirm_by":"speech","say":"Close the account?"}}');
INSERT INTO "meantime_events" VALUES('9550e85488874b5b917599a39b67d81e',7,'{"type":"tool_called","at":0.477,"call_id":"fc_100007","tool":"refund"}','{"arguments":{"order_id":"running","amount":5}}');
INSERT INTO "meantime_events" VALUES('9550e85488874b5b917599a39b67d81e',8,'{"type":"write_changed","at":0.491,"operation_id":"cc0ce64f331748fe8c1f355c7f221167","tool":"refund","attempts":0,"status":"pending","certainty":"pending"}','{"outcome":{"status":"pending","message":"refund(order_id=\"running\", amount=\"5\") is not done yet. A notice will bring the outcome, so do not call again.","retryable":false}}');
INSERT INTO "meantime_events" VALUES('9550e85488874b5b917599a39b67d81e',9,'{"type":"tool_started","at":0.498,"call_id":"fc_100007","tool":"refund","operation_id":"cc0ce64f331748fe8c1f355c7f221167"}',NULL);
INSERT INTO "meantime_events" VALUES('9550e85488874b5b917599a39b67d81e',10,'{"type":"audio","at":1.054,"seconds":0.24,"speech":false}',NULL);
INSERT INTO "meantime_events" VALUES('9550e85488874b5b917599a39b67d81e',11,'{"type":"audio","at":1.895,"seconds":0.24,"speech":false}',NULL);
INSERT INTO "meantime_events" VALUES('9550e85488874b5b917599a39b67d81e',12,'{"type":"audio","at":2.735,"seconds":0.24,"speech":false}',NULL);
INSERT INTO "meantime_events" VALUES('9550e85488874b5b917599a39b67d81e',13,'{"type":"audio","at":3.577,"seconds":0.24,"speech":false}',NULL);
INSERT INTO "meantime_events" VALUES('9550e85488874b5b917599a39b67d81e',14,'{"type":"audio","at":4.418,"seconds":0.24,"speech":false}',NULL);
INSERT INTO "meantime_events" VALUES('9550e85488874b5b917599a39b67d81e',15,'{"type":"audio","at":5.261,"seconds":0.24,"speech":false}',NULL);
INSERT INTO "meantime_events" VALUES('9550e85488874b5b917599a39b67d81e',16,'{"type":"audio","at":6.102,"seconds":0.24,"speech":false}',NULL);
INSERT INTO "meantime_events" VALUES('9550e85488874b5b917599a39b67d81e',17,'{"type":"audio","at":6.948,"seconds":0.24,"speech":false}',NULL);
INSERT INTO "meantime_events" VALUES('9550e85488874b5b917599a39b67d81e',18,'{"type":"audio","at":7.789,"seconds":0.24,"speech":false}',NULL);
INSERT INTO "meantime_events" VALUES('9550e85488874b5b917599a39b67d81e',19,'{"type":"tool_finished","at":8.478,"call_id":"fc_100007","tool":"refund","state":"completed","seconds":8.000436135999735,"attempts":0,"operation_id":"cc0ce64f331748fe8c1f355c7f221167","status":"pending","certainty":"pending"}','{"outcome":{"status":"pending","message":"Not done yet. A notice will bring the outcome, so do not call again.","retryable":false}}');
INSERT INTO "meantime_events" VALUES('9550e85488874b5b917599a39b67d81e',20,'{"type":"tool_called","at":8.481,"call_id":"fc_100008","tool":"refund"}','{"arguments":{"order_id":"ready","amount":5}}');
INSERT INTO "meantime_events" VALUES('9550e85488874b5b917599a39b67d81e',21,'{"type":"write_changed","at":8.51,"operation_id":"1d853bbc303a459faad8a7aa2bd0804f","tool":"refund","attempts":0,"status":"pending","certainty":"pending"}','{"outcome":{"status":"pending","message":"refund(order_id=\"ready\", amount=\"5\") is not done yet. A notice will bring the outcome, so do not call again.","retryable":false}}');
CREATE TABLE meantime_figures (
	tenant TEXT NOT NULL, 
	seconds INTEGER NOT NULL, 
	start BIGINT NOT NULL, 
	counts JSON NOT NULL, 
	PRIMARY KEY (tenant, seconds, start)
);
INSERT INTO "meantime_figures" VALUES('north',3600,1798599600,'{"": {"sums": {"conversations": 1, "calls": 5, "finished": 3, "success": 1, "timeout": 0, "cancellation": 1, "retries": 0, "claims_caught": 0, "dead_air": 0.8212960289993134, "without_speech": 0.8212960289993134, "scripted": 1, "seconds": 0.9635202979998212, "reconnects": 0, "tokens": 0, "estimated_dollars": 0.0}, "peaks": {"peak_parallel": 1, "longest_dead_air": 0.8212960289993134}, "results": {}, "latency": {"-25": 1, "-38": 1}, "first_audio": {}}, "refund": {"sums": {"conversations": 1, "calls": 5, "finished": 3, "success": 1, "timeout": 0, "cancellation": 1, "retries": 0, "claims_caught": 0, "dead_air": 0.8063476289999016, "without_speech": 0.8063476289999016}, "peaks": {"peak_parallel": 1, "longest_dead_air": 0.8063476289999016}, "results": {}, "latency": {"-25": 1, "-38": 1}, "first_audio": {}}}');
INSERT INTO "meantime_figures" VALUES('north',86400,1798588800,'{"": {"sums": {"conversations": 1, "calls": 5, "finished": 3, "success": 1, "timeout": 0, "cancellation": 1, "retries": 0, "claims_caught": 0, "dead_air": 0.8212960289993134, "without_speech": 0.8212960289993134, "scripted": 1, "seconds": 0.9635202979998212, "reconnects": 0, "tokens": 0, "estimated_dollars": 0.0}, "peaks": {"peak_parallel": 1, "longest_dead_air": 0.8212960289993134}, "results": {}, "latency": {"-25": 1, "-38": 1}, "first_audio": {}}, "refund": {"sums": {"conversations": 1, "calls": 5, "finished": 3, "success": 1, "timeout": 0, "cancellation": 1, "retries": 0, "claims_caught": 0, "dead_air": 0.8063476289999016, "without_speech": 0.8063476289999016}, "peaks": {"peak_parallel": 1, "longest_dead_air": 0.8063476289999016}, "results": {}, "latency": {"-25": 1, "-38": 1}, "first_audio": {}}}');
CREATE TABLE meantime_notes (
	"key" TEXT NOT NULL, 
	text TEXT NOT NULL, 
	expires_at DOUBLE NOT NULL, 
	PRIMARY KEY ("key")
);
INSERT INTO "meantime_notes" VALUES('ending CA1','<Response><Hangup/></Response>',1.79860132172439551355e+09);
CREATE TABLE meantime_open_calls (
	conversation_id TEXT NOT NULL, 
	subject TEXT NOT NULL, 
	tenant TEXT, 
	caller TEXT, 
	started_at DOUBLE NOT NULL, 
	seen_at DOUBLE NOT NULL, 
	PRIMARY KEY (conversation_id)
);
INSERT INTO "meantime_open_calls" VALUES('9550e85488874b5b917599a39b67d81e','755f596de2681310f75547871690c074ecc6bcd0fd6c069cbb529b773f51bf1d',NULL,'customer-8',1.79860119352063727374e+09,1.7986011935312888622e+09);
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
	version INTEGER NOT NULL, preface TEXT DEFAULT '' NOT NULL, identity JSON, formerly JSON, ran_under JSON, prepared JSON, prepared_types JSON, approval_reason TEXT, language TEXT DEFAULT 'und' NOT NULL, 
	PRIMARY KEY (id), 
	CONSTRAINT meantime_once UNIQUE (fingerprint, occurrence)
);
INSERT INTO "meantime_operations" VALUES('5e3e47e63fab41d18337e5d4856f92c7','729c5a42aa8b8884e914e2fedc6aa7d60710760d7d3ccd8a7321746a2be13034',1,'38febd0d0a6d600b29a9a1c3105c702d6da92c252ae7a854b1684833c00d9279','north','{"id": "customer-7", "roles": ["customer"], "claims": {"sub": "customer-7", "aud": "shop", "exp": 1798601252.1074882, "roles": ["customer"], "tenant": "north"}}','86ae3e341b934a84995b6fab96b8d3bf','fc_100001','refund','{"order_id": "succeeded", "amount": 5}','{"order_id": "succeeded", "amount": "5"}','63a183793444212ff791e79db1a6031c8a6d83976f655da9187e9f4f66fef4f4',NULL,'¿Confirma esta solicitud: refund, order id succeeded y amount 5?',0,'succeeded',NULL,0,0,0,NULL,0.0,'[]',1,1.79860119244189286232e+09,0,'{"status": "ok", "message": "refund(order_id=\"succeeded\", amount=\"5\") is done.", "retryable": false, "result": {"receipt": 1}}','sent',1.79860119238375043872e+09,1.79860119238375043872e+09,1.7986011924761230946e+09,1.79862279244189286232e+09,NULL,1.79860119321626424791e+09,1.7986011924761230946e+09,4,'','["order_id", "amount"]','[]','{"idempotent": false, "reconciles": true, "durable": false, "timeout": 60.0, "attempt": 1}',NULL,NULL,NULL,'es');
INSERT INTO "meantime_operations" VALUES('cce17366f3484b86a1cc7bc96674bbd1','94c95822e31441ecd621648ad37dcad8a2a46bb7fe831e313d7a4aa531bd4547',1,'38febd0d0a6d600b29a9a1c3105c702d6da92c252ae7a854b1684833c00d9279','north','{"id": "customer-7", "roles": ["customer"], "claims": {"sub": "customer-7", "aud": "shop", "exp": 1798601252.1074882, "roles": ["customer"], "tenant": "north"}}','86ae3e341b934a84995b6fab96b8d3bf','fc_100002','refund','{"order_id": "failed", "amount": 5}','{"order_id": "failed", "amount": "5"}','07f38c7d58461fca4d8b666993fefecec13acc7beced4ccb27a02f462c610671',NULL,'¿Confirma esta solicitud: refund, order id failed y amount 5?',0,'failed',NULL,0,0,0,NULL,0.0,'[]',1,1.79860119255574941628e+09,0,'{"status": "failed", "message": "That order cannot be refunded.", "retryable": false}','sent',1.79860119253794765474e+09,1.79860119253794765474e+09,1.79860119256555128102e+09,1.79862279255574941637e+09,NULL,1.79860119346652460097e+09,1.79860119256555128102e+09,4,'','["order_id", "amount"]','[]','{"idempotent": false, "reconciles": true, "durable": false, "timeout": 60.0, "attempt": 1}',NULL,NULL,NULL,'es');
INSERT INTO "meantime_operations" VALUES('040af83787ef4e1aa40a52053fc6ad31','e42801c98fde4004bdedbabb5bbf7c5f5e3470655760f19468eabf7a392224c5',1,'38febd0d0a6d600b29a9a1c3105c702d6da92c252ae7a854b1684833c00d9279','north','{"id": "customer-7", "roles": ["customer"], "claims": {"sub": "customer-7", "aud": "shop", "exp": 1798601252.1074882, "roles": ["customer"], "tenant": "north"}}','86ae3e341b934a84995b6fab96b8d3bf','fc_100003','refund','{"order_id": "unknown", "amount": 5}','{"order_id": "unknown", "amount": "5"}','426530d64e2afc31960e02dd27e9dd03b10b3963fb7716d5ce02ab1d1bb6c64e',NULL,'¿Confirma esta solicitud: refund, order id unknown y amount 5?',0,'unknown',NULL,0,0,0,NULL,0.0,'[]',1,1.7986011927991223335e+09,1,NULL,'sent',1.79860119272604727742e+09,1.79860119272604727742e+09,NULL,1.7986227927991223335e+09,1.79860120256073284148e+09,1.7986011934834663868e+09,1.79860119281385374065e+09,10,'','["order_id", "amount"]','[]','{"idempotent": false, "reconciles": true, "durable": false, "timeout": 60.0, "attempt": 1}',NULL,NULL,NULL,'es');
INSERT INTO "meantime_operations" VALUES('1a84f3df9d8541caadd4d7ae8407653a','0373219ba08de1be84dcad1b6aeb695d564212321bbe32a83b63dd852568fe4b',1,'38febd0d0a6d600b29a9a1c3105c702d6da92c252ae7a854b1684833c00d9279','north','{"id": "customer-7", "roles": ["customer"], "claims": {"sub": "customer-7", "aud": "shop", "exp": 1798601252.1074882, "roles": ["customer"], "tenant": "north"}}','86ae3e341b934a84995b6fab96b8d3bf','fc_100004','refund','{"order_id": "proposed", "amount": 20}','{"order_id": "proposed", "amount": "20"}','52b6e3bd09f1dbb35cc175c549c7a80773c849e42e5ffc1a98d626fd9c80d70c',NULL,'¿Confirma esta solicitud: refund, order id proposed y amount 20?',0,'proposed',NULL,0,0,2,'supervisor',86400.0,'["operator-1"]',0,NULL,0,NULL,NULL,1.79860119285132408141e+09,NULL,NULL,1.79868759285132408147e+09,1.79868759285132408147e+09,1.79860119349929738043e+09,NULL,2,'','["order_id", "amount"]','[]',NULL,NULL,NULL,NULL,'es');
INSERT INTO "meantime_operations" VALUES('e96b50c4500d44d58c7803bb36c5b131','50890d13bda6e59449d8eaeba2ba50a0ecfc98bd3a1fc197a93bc931dfe03f90',1,'38febd0d0a6d600b29a9a1c3105c702d6da92c252ae7a854b1684833c00d9279','north','{"id": "customer-7", "roles": ["customer"], "claims": {"sub": "customer-7", "aud": "shop", "exp": 1798601252.1074882, "roles": ["customer"], "tenant": "north"}}','86ae3e341b934a84995b6fab96b8d3bf','fc_100005','refund','{"order_id": "cancelled", "amount": 20}','{"order_id": "cancelled", "amount": "20"}','d61f90cf52b87b7998811b58fec2430200773dbc71af82537d8b7e40e7ca494a',NULL,'¿Confirma esta solicitud: refund, order id cancelled y amount 20?',0,'cancelled','rejected',0,0,2,'supervisor',86400.0,'[]',0,NULL,0,NULL,'owed',1.79860119304889345169e+09,NULL,1.79860119312344241145e+09,1.79868759304889345171e+09,NULL,1.79860119351271033286e+09,1.79860119312344241145e+09,2,'','["order_id", "amount"]','[]',NULL,NULL,NULL,NULL,'es');
INSERT INTO "meantime_operations" VALUES('f29c2de2bdc64de4a85d87f2f57ae030','5441cef02b006fa35ad695db1f2903d129c6b7c341c8110ae798575f2d11ee00',1,'755f596de2681310f75547871690c074ecc6bcd0fd6c069cbb529b773f51bf1d',NULL,'{"id": "customer-8", "roles": ["customer"], "claims": {"sub": "customer-8", "aud": "shop", "exp": 1798601253.1772373, "roles": ["customer"]}}','9550e85488874b5b917599a39b67d81e','fc_100006','close_account','{}','{}','2fc16867dc8e889d9f69b21da200dd02f7d72883529c85192ab033d092cd0a5c',NULL,'Close the account?',0,'proposed',NULL,1,0,0,NULL,0.0,'[]',0,NULL,0,NULL,NULL,1.7986011936559762955e+09,NULL,NULL,1.7986017936559762954e+09,1.7986017936559762954e+09,1.79860120873638606076e+09,NULL,0,'','[]','[]',NULL,'{"balance": "4.50"}','{"kind": "mapping", "fields": {"balance": {"kind": "decimal"}}}',NULL,'es');
INSERT INTO "meantime_operations" VALUES('cc0ce64f331748fe8c1f355c7f221167','f07e12fba216957a47b3df67e899f1e2c17c50b3815e589aa19861dd4cb39a77',1,'755f596de2681310f75547871690c074ecc6bcd0fd6c069cbb529b773f51bf1d',NULL,'{"id": "customer-8", "roles": ["customer"], "claims": {"sub": "customer-8", "aud": "shop", "exp": 1798601253.1772373, "roles": ["customer"]}}','9550e85488874b5b917599a39b67d81e','fc_100007','refund','{"order_id": "running", "amount": 5}','{"order_id": "running", "amount": "5"}','0784b01ef4b98031f313fc332140f649b1c36dd023f95bf045333ffb548e1bbb',NULL,'¿Confirma esta solicitud: refund, order id running y amount 5?',0,'running',NULL,0,0,0,NULL,0.0,'[]',1,1.79860119369699287409e+09,0,NULL,NULL,1.79860119369206523896e+09,1.79860119369206523896e+09,NULL,1.79862279369699287409e+09,1.79860120873638606076e+09,1.79860120873638606076e+09,NULL,1,'','["order_id", "amount"]','[]','{"idempotent": false, "reconciles": true, "durable": false, "timeout": 60.0, "attempt": 1}',NULL,NULL,NULL,'es');
INSERT INTO "meantime_operations" VALUES('1d853bbc303a459faad8a7aa2bd0804f','ad438d687c78da88068db89cd6cdddd57ed1ea774b7c16be80b4acc7dd180145',1,'755f596de2681310f75547871690c074ecc6bcd0fd6c069cbb529b773f51bf1d',NULL,'{"id": "customer-8", "roles": ["customer"], "claims": {"sub": "customer-8", "aud": "shop", "exp": 1798601253.1772373, "roles": ["customer"]}}','9550e85488874b5b917599a39b67d81e','fc_100008','refund','{"order_id": "ready", "amount": 5}','{"order_id": "ready", "amount": "5"}','1d740975087c7cafa22613b78796f1d82e20623b9747368c61973d54cc135897',NULL,'¿Confirma esta solicitud: refund, order id ready y amount 5?',0,'ready',NULL,0,0,0,NULL,0.0,'[]',0,NULL,0,NULL,NULL,1.79860120170202922819e+09,1.79860120170202922819e+09,NULL,1.79860180170202922818e+09,1.79860120370202922817e+09,1.79860121170202922821e+09,NULL,0,'','["order_id", "amount"]','[]',NULL,NULL,NULL,NULL,'es');
CREATE TABLE meantime_passages (
	number INTEGER NOT NULL, 
	conversation_id TEXT NOT NULL, 
	source TEXT NOT NULL, 
	until DOUBLE, 
	terms TEXT NOT NULL, 
	text TEXT NOT NULL, 
	PRIMARY KEY (number)
);
INSERT INTO "meantime_passages" VALUES(1,'86ae3e341b934a84995b6fab96b8d3bf','call',NULL,'customer 7 closed','[["","customer-7"],["","closed"]]');
INSERT INTO "meantime_passages" VALUES(2,'9550e85488874b5b917599a39b67d81e','call',NULL,'customer 8','[["","customer-8"]]');
INSERT INTO "meantime_passages" VALUES(3,'86ae3e341b934a84995b6fab96b8d3bf','labels 0',NULL,'refund pending ok failed unknown pending approval','[["","refund"],["","pending"],["","ok"],["","failed"],["","unknown"],["","pending_approval"]]');
INSERT INTO "meantime_passages" VALUES(4,'86ae3e341b934a84995b6fab96b8d3bf','speech 0',1.80119319323812103264e+09,'refund my cafe order succeeded 5 failed 5 unknown 5 proposed 20 cancelled 20','[["caller","Refund my café order."],["refund","succeeded, 5"],["refund","failed, 5"],["refund","unknown, 5"],["refund","proposed, 20"],["refund","cancelled, 20"]]');
INSERT INTO "meantime_passages" VALUES(5,'86ae3e341b934a84995b6fab96b8d3bf','e96b50c4500d44d58c7803bb36c5b131',NULL,'confirma esta solicitud refund order id cancelled y amount 20 cancelled 20','[["refund","¿Confirma esta solicitud: refund, order id cancelled y amount 20?"],["refund","cancelled, 20"]]');
INSERT INTO "meantime_passages" VALUES(6,'86ae3e341b934a84995b6fab96b8d3bf','5e3e47e63fab41d18337e5d4856f92c7',NULL,'confirma esta solicitud refund order id succeeded y amount 5 succeeded 5','[["refund","¿Confirma esta solicitud: refund, order id succeeded y amount 5?"],["refund","succeeded, 5"]]');
INSERT INTO "meantime_passages" VALUES(7,'86ae3e341b934a84995b6fab96b8d3bf','040af83787ef4e1aa40a52053fc6ad31',NULL,'confirma esta solicitud refund order id unknown y amount 5 unknown 5','[["refund","¿Confirma esta solicitud: refund, order id unknown y amount 5?"],["refund","unknown, 5"]]');
INSERT INTO "meantime_passages" VALUES(8,'86ae3e341b934a84995b6fab96b8d3bf','1a84f3df9d8541caadd4d7ae8407653a',NULL,'confirma esta solicitud refund order id proposed y amount 20 proposed 20','[["refund","¿Confirma esta solicitud: refund, order id proposed y amount 20?"],["refund","proposed, 20"]]');
INSERT INTO "meantime_passages" VALUES(9,'86ae3e341b934a84995b6fab96b8d3bf','cce17366f3484b86a1cc7bc96674bbd1',NULL,'confirma esta solicitud refund order id failed y amount 5 failed 5','[["refund","¿Confirma esta solicitud: refund, order id failed y amount 5?"],["refund","failed, 5"]]');
INSERT INTO "meantime_passages" VALUES(10,'9550e85488874b5b917599a39b67d81e','labels 0',NULL,'close account needs confirmation refund pending','[["","close_account"],["","needs_confirmation"],["","refund"],["","pending"]]');
INSERT INTO "meantime_passages" VALUES(12,'9550e85488874b5b917599a39b67d81e','f29c2de2bdc64de4a85d87f2f57ae030',NULL,'close the account 4 50','[["close_account","Close the account?"],["close_account","4.50"]]');
INSERT INTO "meantime_passages" VALUES(13,'9550e85488874b5b917599a39b67d81e','cc0ce64f331748fe8c1f355c7f221167',NULL,'confirma esta solicitud refund order id running y amount 5 running 5','[["refund","¿Confirma esta solicitud: refund, order id running y amount 5?"],["refund","running, 5"]]');
INSERT INTO "meantime_passages" VALUES(14,'9550e85488874b5b917599a39b67d81e','speech 0',1.80119320174385404587e+09,'close my account running 5 ready 5','[["caller","Close my account."],["refund","running, 5"],["refund","ready, 5"]]');
INSERT INTO "meantime_passages" VALUES(15,'9550e85488874b5b917599a39b67d81e','1d853bbc303a459faad8a7aa2bd0804f',NULL,'confirma esta solicitud refund order id ready y amount 5 ready 5','[["refund","¿Confirma esta solicitud: refund, order id ready y amount 5?"],["refund","ready, 5"]]');
CREATE TABLE meantime_summaries (
	conversation_id TEXT NOT NULL, 
	summary TEXT NOT NULL, 
	PRIMARY KEY (conversation_id)
);
INSERT INTO "meantime_summaries" VALUES('86ae3e341b934a84995b6fab96b8d3bf','{"model":"gemini-3.8-live","scripted":true,"seconds":0.9635202979998212,"calls":5,"tools":["refund"],"first_audio_p50":null,"dead_air":0.8212960289993134,"longest_dead_air":0.8212960289993134,"without_speech":0.8212960289993134,"claims_caught":0,"reconnects":0,"tokens":0,"estimated_dollars":0.0,"business_results":{}}');
INSERT INTO "meantime_summaries" VALUES('9550e85488874b5b917599a39b67d81e','{"model":"gemini-3.8-live","scripted":true,"seconds":6.386231577999752,"calls":2,"tools":["close_account","refund"],"first_audio_p50":null,"dead_air":4.482609405999536,"longest_dead_air":0.875073307999628,"without_speech":5.925687036999989,"claims_caught":0,"reconnects":0,"tokens":0,"estimated_dollars":0.0,"business_results":{}}');
CREATE TABLE meantime_telephone_calls (
	id TEXT NOT NULL, 
	leg INTEGER NOT NULL, 
	subject TEXT NOT NULL, 
	sealed TEXT NOT NULL, 
	expires_at DOUBLE NOT NULL, 
	PRIMARY KEY (id)
);
CREATE TABLE meantime_turns (
	conversation_id TEXT NOT NULL, 
	subject TEXT NOT NULL, 
	expires_at DOUBLE NOT NULL, 
	turns TEXT NOT NULL, 
	PRIMARY KEY (conversation_id)
);
INSERT INTO "meantime_turns" VALUES('9550e85488874b5b917599a39b67d81e','755f596de2681310f75547871690c074ecc6bcd0fd6c069cbb529b773f51bf1d',1.79860150174385404579e+09,'[["user","Close my account."]]');
CREATE TABLE meantime_uncounted_writes (
	operation_id TEXT NOT NULL, 
	tenant TEXT NOT NULL, 
	began_at DOUBLE NOT NULL, 
	PRIMARY KEY (operation_id)
);
INSERT INTO "meantime_uncounted_writes" VALUES('040af83787ef4e1aa40a52053fc6ad31','north',1798601192.21453);
INSERT INTO "meantime_uncounted_writes" VALUES('1a84f3df9d8541caadd4d7ae8407653a','north',1798601192.21453);
CREATE TABLE meantime_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT meantime_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "meantime_version" VALUES('0006');
CREATE TABLE meantime_webhook_cursors (
	endpoint TEXT NOT NULL, 
	chain INTEGER NOT NULL, 
	position BIGINT NOT NULL, 
	PRIMARY KEY (endpoint, chain)
);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 approval.requested',0,20);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 approval.requested',1,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 approval.requested',2,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 approval.requested',3,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 approval.requested',4,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 approval.requested',5,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 approval.requested',6,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 approval.requested',7,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 approval.requested',8,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 approval.requested',9,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 approval.requested',10,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 approval.requested',11,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 approval.requested',12,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 approval.requested',13,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 approval.requested',14,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 approval.requested',15,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 approval.requested',16,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 approval.requested',17,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 approval.requested',18,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 approval.requested',19,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 approval.requested',20,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 approval.requested',21,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 approval.requested',22,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 approval.requested',23,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 approval.requested',24,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 approval.requested',25,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 approval.requested',26,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 approval.requested',27,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 approval.requested',28,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 approval.requested',29,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 approval.requested',30,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 approval.requested',31,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 call.ended',0,20);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 call.ended',1,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 call.ended',2,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 call.ended',3,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 call.ended',4,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 call.ended',5,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 call.ended',6,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 call.ended',7,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 call.ended',8,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 call.ended',9,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 call.ended',10,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 call.ended',11,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 call.ended',12,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 call.ended',13,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 call.ended',14,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 call.ended',15,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 call.ended',16,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 call.ended',17,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 call.ended',18,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 call.ended',19,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 call.ended',20,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 call.ended',21,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 call.ended',22,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 call.ended',23,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 call.ended',24,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 call.ended',25,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 call.ended',26,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 call.ended',27,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 call.ended',28,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 call.ended',29,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 call.ended',30,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 call.ended',31,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 write.declined',0,20);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 write.declined',1,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 write.declined',2,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 write.declined',3,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 write.declined',4,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 write.declined',5,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 write.declined',6,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 write.declined',7,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 write.declined',8,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 write.declined',9,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 write.declined',10,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 write.declined',11,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 write.declined',12,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 write.declined',13,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 write.declined',14,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 write.declined',15,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 write.declined',16,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 write.declined',17,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 write.declined',18,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 write.declined',19,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 write.declined',20,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 write.declined',21,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 write.declined',22,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 write.declined',23,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 write.declined',24,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 write.declined',25,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 write.declined',26,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 write.declined',27,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 write.declined',28,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 write.declined',29,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 write.declined',30,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 write.declined',31,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 write.failed',0,20);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 write.failed',1,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 write.failed',2,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 write.failed',3,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 write.failed',4,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 write.failed',5,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 write.failed',6,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 write.failed',7,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 write.failed',8,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 write.failed',9,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 write.failed',10,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 write.failed',11,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 write.failed',12,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 write.failed',13,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 write.failed',14,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 write.failed',15,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 write.failed',16,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 write.failed',17,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 write.failed',18,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 write.failed',19,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 write.failed',20,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 write.failed',21,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 write.failed',22,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 write.failed',23,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 write.failed',24,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 write.failed',25,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 write.failed',26,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 write.failed',27,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 write.failed',28,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 write.failed',29,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 write.failed',30,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 write.failed',31,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 write.succeeded',0,20);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 write.succeeded',1,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 write.succeeded',2,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 write.succeeded',3,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 write.succeeded',4,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 write.succeeded',5,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 write.succeeded',6,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 write.succeeded',7,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 write.succeeded',8,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 write.succeeded',9,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 write.succeeded',10,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 write.succeeded',11,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 write.succeeded',12,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 write.succeeded',13,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 write.succeeded',14,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 write.succeeded',15,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 write.succeeded',16,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 write.succeeded',17,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 write.succeeded',18,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 write.succeeded',19,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 write.succeeded',20,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 write.succeeded',21,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 write.succeeded',22,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 write.succeeded',23,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 write.succeeded',24,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 write.succeeded',25,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 write.succeeded',26,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 write.succeeded',27,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 write.succeeded',28,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 write.succeeded',29,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 write.succeeded',30,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 write.succeeded',31,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 write.unknown',0,20);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 write.unknown',1,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 write.unknown',2,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 write.unknown',3,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 write.unknown',4,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 write.unknown',5,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 write.unknown',6,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 write.unknown',7,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 write.unknown',8,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 write.unknown',9,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 write.unknown',10,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 write.unknown',11,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 write.unknown',12,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 write.unknown',13,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 write.unknown',14,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 write.unknown',15,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 write.unknown',16,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 write.unknown',17,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 write.unknown',18,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 write.unknown',19,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 write.unknown',20,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 write.unknown',21,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 write.unknown',22,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 write.unknown',23,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 write.unknown',24,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 write.unknown',25,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 write.unknown',26,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 write.unknown',27,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 write.unknown',28,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 write.unknown',29,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 write.unknown',30,0);
INSERT INTO "meantime_webhook_cursors" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2 write.unknown',31,0);
CREATE TABLE meantime_webhook_messages (
	endpoint TEXT NOT NULL, 
	id TEXT NOT NULL, 
	address TEXT NOT NULL, 
	type TEXT NOT NULL, 
	chain INTEGER NOT NULL, 
	position BIGINT NOT NULL, 
	attempts INTEGER NOT NULL, 
	due_at DOUBLE, 
	error TEXT, 
	PRIMARY KEY (endpoint, id)
);
INSERT INTO "meantime_webhook_messages" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2','msg_ebfd58e3f31cb1ab90a2c3633724240e','http://127.0.0.1:43607','write.succeeded',0,3,2,1.79860123324104380611e+09,'HTTP 503');
INSERT INTO "meantime_webhook_messages" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2','msg_bb0b2530bedb345802442809fed75e33','http://127.0.0.1:43607','write.failed',0,7,2,1.79860123197177720066e+09,'HTTP 503');
INSERT INTO "meantime_webhook_messages" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2','msg_7b7c16d96c535d3c1548cf3e711ccca5','http://127.0.0.1:43607','write.unknown',0,11,2,1.79860123067558050151e+09,'HTTP 503');
INSERT INTO "meantime_webhook_messages" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2','msg_82b47389ea48e50b5d635f66ceea18c4','http://127.0.0.1:43607','approval.requested',0,13,2,1.79860123419980883602e+09,'HTTP 503');
INSERT INTO "meantime_webhook_messages" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2','msg_110434e1f2f9e398aa3c9a17ebde7cd3','http://127.0.0.1:43607','approval.requested',0,15,2,1.79860122989886426925e+09,'HTTP 503');
INSERT INTO "meantime_webhook_messages" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2','msg_e42db6ac517e157594e141d6f9bebb50','http://127.0.0.1:43607','write.declined',0,16,2,1.79860123016397070879e+09,'HTTP 503');
INSERT INTO "meantime_webhook_messages" VALUES('9cf8a1773a3e61e34f04bf7a9d4dc380ca928638e2f981fcc413ffbd4d94cfc2','msg_e97f8be1975df8d83bb5abf5fc80cc9b','http://127.0.0.1:43607','call.ended',0,17,2,1.79860123007744646074e+09,'HTTP 503');
CREATE INDEX meantime_by_resource ON meantime_operations (resource, state, subject, settled_at);
CREATE INDEX meantime_by_due ON meantime_operations (due_at);
CREATE INDEX meantime_by_hand ON meantime_operations (hand_at);
CREATE INDEX meantime_by_stage ON meantime_operations (delivery, created_at);
CREATE INDEX meantime_by_subject ON meantime_operations (subject, state, settled_at);
CREATE INDEX meantime_by_conversation ON meantime_operations (conversation_id);
CREATE INDEX meantime_by_state ON meantime_operations (state, created_at);
CREATE INDEX meantime_by_delivery ON meantime_operations (subject, delivery, settled_at);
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
CREATE INDEX meantime_webhooks_by_due ON meantime_webhook_messages (endpoint, due_at);
CREATE INDEX meantime_webhooks_by_entry ON meantime_webhook_messages (chain, position);
CREATE INDEX meantime_telephone_calls_by_subject ON meantime_telephone_calls (subject);
CREATE INDEX meantime_call_backs_by_result ON meantime_call_backs (result, dialled_at);
CREATE INDEX meantime_call_backs_by_key ON meantime_call_backs ("key");
CREATE INDEX meantime_call_backs_by_subject ON meantime_call_backs (subject);
CREATE INDEX meantime_by_news ON meantime_operations (delivery, settled_at);
CREATE INDEX meantime_audit_by_operation ON meantime_audit (operation_id);
CREATE INDEX meantime_passages_by_conversation ON meantime_passages (conversation_id, source);
CREATE INDEX meantime_passages_by_source ON meantime_passages (source);
CREATE INDEX meantime_passages_by_expiry ON meantime_passages (until);
CREATE INDEX meantime_conversations_unindexed ON meantime_conversations (started_at) WHERE labels != '';
CREATE TRIGGER meantime_search_add AFTER INSERT ON meantime_passages BEGIN
            INSERT INTO meantime_search (rowid, terms) VALUES (new.number, new.terms);
        END;
CREATE TRIGGER meantime_search_remove AFTER DELETE ON meantime_passages BEGIN
            INSERT INTO meantime_search (meantime_search, rowid, terms)
            VALUES ('delete', old.number, old.terms);
        END;
INSERT INTO meantime_search (meantime_search) VALUES ('rebuild');
COMMIT;
