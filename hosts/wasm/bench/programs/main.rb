# JSON, ERB and regular expressions.
require "digest"
require "erb"
require "json"

rows = (1..4000).map do |i|
  { "id" => i, "name" => "user #{i * 7919 % 1000}", "tags" => %w[a b c].rotate(i), "score" => i * 0.25 }
end
page = ERB.new("<% rows.each do |r| %><li><%= ERB::Util.h r['name'] %>: <%= r['tags'].join(',') %></li>\n<% end %>")
3.times do
  rows = JSON.parse(JSON.generate(rows)).sort_by { |r| [r["name"], r["id"]] }
  html = page.result_with_hash(rows: rows)
  puts Digest::MD5.hexdigest(html), html.scan(/user (\d+)/).flatten.tally.size
end
