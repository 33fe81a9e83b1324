#include "render/table.h"

#include "support/expect.h"

namespace kvgauge {
namespace render_table_test {

using enum Table::Column::Holds;

Table with_name(const std::string& name) {
  Table table({{"name"}, {"empty"}, {"KV", Sizes}});
  table.add({name, "", {kGiB, Style{}}});
  return table;
}

TEST(Table, AlignsByCharactersAndDropsEmptyColumns) {
  EXPECT_EQ(with_name("mô hình").render(Style::Format::Text),
            "name           KV\nmô hình  1.00 GiB\n");
}

TEST(Table, KeepsTextFromRunningInASpreadsheet) {
  EXPECT_EQ(with_name("=SUM(1,\"2\")").render(Style::Format::Csv),
            "name,empty,kv_bytes\n\"'=SUM(1,\"\"2\"\")\",,1073741824\n");
}

TEST(Table, KeepsTextFromBecomingMarkup) {
  EXPECT_THAT(with_name("<b>|[x](y)\n").render(Style::Format::Markdown),
              HasSubstr(R"(| \<b\>\|\[x\](y)? |)"));
}

}  // namespace render_table_test
}  // namespace kvgauge
