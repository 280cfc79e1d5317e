// An HTTP server. A request for /block sets a timer that then keeps the event loop busy for 1.3 s.
"use strict";
const http = require("node:http");

function rebuildIndex() {
  for (const until = Date.now() + 1300; Date.now() < until; );
}

http
  .createServer((request, response) => {
    if (request.url === "/block") setTimeout(rebuildIndex, 20);
    response.end("ok\n");
  })
  .listen(Number(process.argv[2]), "127.0.0.1");
