#include "web/document.h"

#include <gmock/gmock.h>

#include "web/accept.h"
#include "web/form.h"

namespace heddle::web {
namespace {

std::string whole_body(Response response, Format format) {
  if (format == Format::kXml) {
    std::exchange(response.to_xml, nullptr)(response);
  }
  while (response.more && response.more(response.body)) {
  }
  return format == Format::kXml ? response.body.substr(response.body.find("?>") + 2)
                                : response.body;
}

Result<Form> form_of(std::string type, std::string body) {
  Request request{.body = std::move(body)};
  request.headers.add("content-type", std::move(type));
  return Form::read(request, "top");
}

TEST(Documents, UsersTextStaysTextInXml) {
  const Json value{{"name", "<a>&\x01\xff\r\xef\xbf\xbfé"}, {"n", {1, 2}}, {"none", nullptr}};
  EXPECT_EQ(whole_body(document("app", value), Format::kXml),
            "<app><n>1</n><n>2</n><name>&lt;a&gt;&amp;\uFFFD\uFFFD&#xd;\uFFFDé</name></app>");
}

TEST(Documents, AListIsStreamedInBothFormats) {
  const auto list = [](std::size_t rows) {
    return list_document("apps", "app", rows, [](std::size_t row) { return Json{{"id", row}}; });
  };
  EXPECT_EQ(whole_body(list(2), Format::kJson), R"({"apps":{"app":[{"id":0},{"id":1}]}})");
  EXPECT_EQ(whole_body(list(2), Format::kXml),
            "<apps><app><id>0</id></app><app><id>1</id></app></apps>");
  EXPECT_EQ(whole_body(list(0), Format::kJson), R"({"apps":{}})");
}

TEST(Documents, XmlIsForThoseWhoRankItHigher) {
  const auto wants_xml = [](const char* accept) {
    Fields headers;
    headers.add("accept", accept);
    return prefers_xml(headers);
  };
  for (const char* accept : {"Application/XML", "application/xml, application/json",
                             "*/*, application/xml", "text/html,application/xml;q=0.9,*/*;q=0.8"}) {
    EXPECT_TRUE(wants_xml(accept)) << accept;
  }
  for (const char* accept : {"", ";", "*/*", "application/json, application/xml",
                             "application/xml;q=0", "application/xml; q=.5, application/*"}) {
    EXPECT_FALSE(wants_xml(accept)) << accept;
  }
}

TEST(Forms, JsonAndXmlReadAlike) {
  for (const auto& [type, body] : std::vector<std::pair<std::string, std::string>>{
           {"application/json", R"({"n": 7, "tag": "a&b", "map": {"k": "v"}})"},
           {"Application/JSON; charset=utf-8",
            "\xef\xbb\xbf"
            R"({"top": {"n": "7", "tag": ["a&b"], "map": {"entry": [{"key":"k", "value":"v"}]}}})"},
           {"application/xml",
            "\xef\xbb\xbf<?xml version='1.0'?>\r\n<!-- c --><top>\r\n<n> 7 </n><tag>a&amp;b</tag>"
            "<map><entry><key>k</key><value>v</value></entry></map></top>"}}) {
    const Form form = form_of(type, body).value();
    EXPECT_EQ(form["n"].number<int>().value(), 7) << body;
    EXPECT_EQ(form["tag"].items().at(0).text().value(), "a&b");
    const auto [key, value] = form["map"].entries().value().at(0);
    EXPECT_EQ(key + value.text().value(), "kv");
    EXPECT_EQ(form["map"]["x"].text().error().message, "map.x is missing");
  }
}

TEST(Forms, BadBodiesAreRefused) {
  std::string deep;
  for (int level = 0; level < 100; ++level) {
    deep.insert(0, "<top>").append("</top>");
  }
  for (const std::string& body :
       std::vector<std::string>{"", "<top>", "<other/>", deep, "<top>&x;</top>",
                                "<!DOCTYPE top [<!ENTITY x 'y'>]><top><n>&x;</n></top>"}) {
    EXPECT_FALSE(form_of("application/xml", body)) << body;
  }
  const std::string nested = R"({"a":)" + std::string(99999, '[') + std::string(99999, ']') + "}";
  for (const std::string& body :
       std::vector<std::string>{"", "[]", "{", R"({"n":1e999})", nested}) {
    EXPECT_FALSE(form_of("application/json", body));
  }
  EXPECT_FALSE(form_of("text/plain", "{}"));
  EXPECT_FALSE(form_of("application/json", R"({"n": 3000000000})").value()["n"].number<int>());
}

}  // namespace
}  // namespace heddle::web
