local page = require "page"

core.register_action("page", {"http-req"}, function(transaction)
    local status, body = page(transaction.f:query())
    transaction:done{status = status, body = body}
end)
