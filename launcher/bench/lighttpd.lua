local request = lighty.r
local status, body = require "page"(request.req_attr["uri.query"])
request.resp_body.set{body}
return status
