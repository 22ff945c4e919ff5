#pragma once

#include "protocol/client.pb.h"
#include "web/form.h"

// From REST's bodies to the messages that RPC's callers send, which are then checked alike.
namespace heddle::manager::rest {

Result<proto::ApplicationSubmissionContext> read_submission_form(const web::Form& form);

// What the form leaves out stays unset.
Result<proto::Resource> read_resource_form(const web::Form& form);

}  // namespace heddle::manager::rest
