#include <gmock/gmock.h>

#include "collsim/platform/network_failure.hpp"
#include "collsim/support/error.hpp"
#include "models/traffic.hpp"

namespace collsim::sim {
namespace {

using namespace collsim::testing;
using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;
using ::testing::StartsWith;
using ::testing::ThrowsMessage;

const std::string two_hosts = "<host id='a' speed='1Gf'/><host id='b' speed='1Gf'/>";
const std::string route = "<route src='a' dst='b'><link_ctn id='l'/></route>";

std::string zone(const std::string& routing, const std::string& elements) {
  return "<zone id='z" + routing + "' routing='" + routing + "'>" + elements + "</zone>";
}

std::string linked_pair(const std::string& attributes = "bandwidth='1GBps'") {
  return zone("Full", two_hosts + "<link id='l' latency='1us' " + attributes + "/>" + route);
}

std::string cluster_with(const std::string& attributes) {
  return "<cluster id='c' prefix='n' suffix='' speed='1Gf' bw='1GBps' lat='1us' " + attributes +
         "/>";
}

void expect_refusal(const std::string& text, const std::string& cause, Model model,
                    Message message = {0, 1, 1000}) {
  SCOPED_TRACE(text);
  const TemporaryFile file{text};
  in_child([&] {
    ::testing::internal::CaptureStderr();
    try {
      play({message}, *Cluster(file.platform(), model).new_network());
      ADD_FAILURE() << "the file was accepted";
    } catch (const InputError& error) {
      EXPECT_THAT(error.what(),
                  AllOf(StartsWith(file.path()), HasSubstr(cause), Not(HasSubstr("/proc/"))));
    }
    EXPECT_THAT(::testing::internal::GetCapturedStderr(), IsEmpty());
  });
}

void expect_all_refuse(const std::string& elements, const std::string& cause,
                       Message message = {0, 1, 1000}) {
  for (const Model model : {Model::flow, Model::simgrid_cm02}) {
    expect_refusal(platform_xml(elements), cause, model, message);
  }
}

TEST(XmlPlatform, LoadsAsPeopleSaveIt) {
  const std::string bare = "<platform version='4.1'>\r\n" + linked_pair() + "\r\n</platform>";
  for (const std::string& text :
       {platform_xml(linked_pair()), bare, "\xEF\xBB\xBF" + bare,
        "<?xml version='1.0' encoding='UTF-8'?>\r\n<!-- the <platform> of our lab -->" + bare,
        platform_xml("<config><prop id='network/model' value='CM02'/>"
                     "<prop id='smpi/host-speed' value='1Gf'/></config>" +
                     linked_pair())}) {
    SCOPED_TRACE(text);
    const TemporaryFile file{text};
    expect_close(arrivals_us(file.platform(), Model::flow, {{0, 1, 1000}}), {2});
  }
}

TEST(XmlPlatform, NumbersHostsInTheOrderOfTheFile) {
  const TemporaryFile file{platform_xml(cluster_with("radical='8-11,2'"))};
  in_child([&] {
    const Cluster cluster{file.platform(), Model::flow};
    ASSERT_EQ(cluster.host_count(), 5);
    EXPECT_EQ(cluster.node_name(0), "n8");
    EXPECT_EQ(cluster.node_name(2), "n10");
    EXPECT_EQ(cluster.node_name(4), "n2");
  });
}

TEST(XmlPlatform, AFileThatIsNoPlatformGetsOnePlainError) {
  in_child([] {
    EXPECT_THAT([] { Cluster({platform::XmlFile{"/no/such.xml"}}, Model::flow); },
                ThrowsMessage<InputError>(StartsWith("cannot read /no/such.xml")));
  });
  expect_refusal("", "not well-formed", Model::flow);
  expect_refusal("<platform version='4.1'>\n<zone", ":2: this is not well-formed", Model::flow);
  expect_refusal("<html/>", "one <platform", Model::flow);
  expect_refusal(std::string("<\0p\0", 4), "UTF-8", Model::flow);
  expect_refusal("<platform version='3'>" + linked_pair() + "</platform>", "simgrid_update_xml",
                 Model::flow);
  expect_all_refuse("", "no hosts");
}

TEST(XmlPlatform, WhatSimGridRejectsOrAbortsOnAtLoadGetsOnePlainError) {
  expect_all_refuse(zone("Ful", two_hosts), ":3: unknown routing \"Ful\"; did you mean \"Full\"");
  expect_all_refuse(zone("Full", two_hosts + two_hosts), "second host named 'a'");
  expect_all_refuse(zone("Full", two_hosts + route), "Link not found");
  expect_all_refuse(zone("Full", two_hosts + "<link id='l' bandwidth='1Bps'/>"), "needs a latency");
  expect_all_refuse(linked_pair("bandwidth='1GHz'"), ":3: unknown unit");
  expect_all_refuse(linked_pair("bandwidth='1GBps' colour='red'"), "colour");
  expect_all_refuse(
      zone("Full", two_hosts + "<link id='l' bandwidth='1Bps' latency='0s'/>" + route + route),
      "already exists");
  expect_all_refuse(cluster_with("radical='0-2' topology='FAT_TREE' topo_parameters='1;4;1;1'"),
                    "describe 4 hosts, but radical names 3");
  expect_all_refuse(cluster_with("radical='0-3' topology='TORUS' topo_parameters='3,3'"),
                    "9 hosts");
  expect_all_refuse(
      cluster_with("radical='0-5' topology='DRAGONFLY' topo_parameters='3,1;1,1;2,1;1'"),
      "as many routers");
  expect_all_refuse(cluster_with("radical='0-2000000000'"), "the limit is");
}

TEST(XmlPlatform, WhatSimGridAbortsOnAtTheFirstMessageGetsOnePlainError) {
  for (const char* const routing : {"Full", "Floyd", "Dijkstra", "None", "Cluster"}) {
    expect_all_refuse(zone(routing, two_hosts), "no usable route from a to b");
  }
  expect_all_refuse(zone("Full", zone("Floyd", "<host id='a' speed='1Gf'/>") +
                                     zone("None", "<host id='b' speed='1Gf'/>")),
                    "no usable route from a to b");
  expect_all_refuse(linked_pair("bandwidth='0Bps'"), "link \"l\" has no bandwidth");
  expect_all_refuse(
      cluster_with("radical='0-3' topology='TORUS' topo_parameters='4' sharing_policy='SHARED'"),
      "loopback", {1, 1, 8});
}

TEST(XmlPlatform, AnOptionThatNoKeyDescribesIsRefused) {
  expect_all_refuse("<config><prop id='network/weight-S' value='100'/></config>" + linked_pair(),
                    ":3: the option \"network/weight-S\"");
}

TEST(XmlPlatform, LinksThatChangeWithTimeAreLeftToSimGridsModels) {
  const TemporaryFile profile{"0.000002 5e8\n"};
  const std::string name = profile.path().substr(profile.path().rfind('/') + 1);
  const std::string text =
      platform_xml(linked_pair("bandwidth='1GBps' bandwidth_file='" + name + "'"));
  expect_refusal(text, ":3: bandwidth_file is simulated only by SimGrid's own", Model::flow);
  expect_close(arrivals_us(TemporaryFile{text}.platform(), Model::simgrid_cm02, {{0, 1, 2000}}),
               {4});
}

TEST(XmlPlatform, ALinkThatAProfileSwitchesOffIsAFailure) {
  const TemporaryFile profile{"0.000002 0\n"};
  const std::string name = profile.path().substr(profile.path().rfind('/') + 1);
  const TemporaryFile file{
      platform_xml(linked_pair("bandwidth='1GBps' state_file='" + name + "'"))};
  for (const double start : {0.0, 5e-6}) {
    in_child([&] {
      Cluster cluster{file.platform(), Model::simgrid_cm02};
      EXPECT_THAT([&] { play({{0, 1, 9000, start}}, *cluster.new_network()); },
                  ThrowsMessage<platform::NetworkFailure>(HasSubstr("link l has failed")));
    });
  }
}

}  // namespace
}  // namespace collsim::sim
