#pragma once

#include "http/curl.h"
#include "hub/snapshot.h"
#include "input/hub_name.h"
#include "kvgauge/error.h"

namespace kvgauge::hub {

/// The hub will not give the model: it is gated, private, disabled or absent.
class Denied : public InputError {
 public:
  Denied(const std::string& cause, const std::string& way_out);

  /// The message's first clause: "org/name is gated".
  const std::string& cause() const { return cause_; }

 private:
  std::string cause_;
};

/// Resolves the revision to a commit and lists its files. Opening one reads the local cache where
/// it is there, and the hub otherwise.
Snapshot fetch_snapshot(const Name& name, const http::Send& send = {});

}  // namespace kvgauge::hub
