#include "runtime/cuda/log.h"

#include <algorithm>
#include <cstring>
#include <functional>
#include <iterator>
#include <utility>

#include "runtime/cuda/transfer.h"

namespace lanewise::runtime::cuda {
namespace {

using Kind = abi::DeviceMessage::Kind;

/// 8 MiB: some hundred thousand printed lines.
constexpr Word kCapacity = Word{1} << 20;
constexpr abi::DeviceLog kEmptyLog{.capacity = kCapacity};

/// A tag is its author's number, then a count of that author's calls.
constexpr int kCallBits = 32;

template <typename Predicate>
std::vector<Record> extract_if(std::vector<Record>& records, const Predicate& is_wanted) {
  const auto wanted = std::ranges::stable_partition(records, std::not_fn(is_wanted));
  std::vector<Record> result(std::move_iterator(wanted.begin()), std::move_iterator(wanted.end()));
  records.erase(wanted.begin(), wanted.end());
  return result;
}

}  // namespace

Author::Author(Device& gpu, std::shared_ptr<const abi::DeviceCode> code)
    : gpu_(gpu),
      code_(std::move(code)),
      reported_(gpu.allocate(flag_bytes())),
      prints_(std::ranges::count(messages(), Kind::Print, &abi::DeviceMessage::kind) != 0) {}

Author::~Author() { gpu_.release(reported_, flag_bytes()); }

void Author::rearm() const {
  if (messages().empty()) return;
  LW_CUDA(cuMemsetD32Async, address_of(reported_), 0, messages().size(), our_stream());
}

void Record::replay(const abi::Services& services, abi::Context& context) const {
  switch (message->kind) {
    case Kind::Print:
      services.print(&context, message->format.c_str(), values.data());
      break;
    case Kind::FailedCheck:
      services.fail(&context, message->site, message->format.c_str(), values.data());
      break;
    case Kind::OutOfBounds: {
      std::vector<abi::Subscript> subscripts(values.size() * sizeof(Word) / sizeof(abi::Subscript));
      std::memcpy(subscripts.data(), values.data(), subscripts.size() * sizeof(abi::Subscript));
      const abi::BoundsFault fault{message->site, static_cast<std::int32_t>(subscripts.size()),
                                   message->is_component ? 1 : 0, message->is_fatal ? 1 : 0};
      services.out_of_bounds(&context, &fault, subscripts.data());
      break;
    }
  }
}

Log::Log(const Card& card, Pool& pool) {
  const Card::Scope scope(card);
  log_ = reinterpret_cast<abi::DeviceLog*>(
      pool.allocate(sizeof(abi::DeviceLog) + (kCapacity * sizeof(Word)), our_stream()));
  upload(log_, &kEmptyLog, sizeof(kEmptyLog), our_stream());
  void* flag = nullptr;
  LW_CUDA(cuMemHostAlloc, &flag, sizeof(*has_news_), kMapToDevice);
  LW_CUDA(cuMemHostGetDevicePointer, &has_news_on_card_, flag, 0);
  has_news_ = std::construct_at(static_cast<std::uint32_t*>(flag), 0);
}

void Log::enroll(const std::shared_ptr<Author>& author) {
  const std::scoped_lock lock(mutex_);
  author->number_ = ++last_number_;
  authors_.emplace(author->number_, author);
}

void Log::abandon(const Author& author) noexcept {
  if (is_inherited()) return;
  const std::scoped_lock lock(mutex_);
  abandoned_.push_back(author.number_);
}

abi::DeviceContext Log::context_for(Author& author) const {
  return {.log = log_,
          .has_news = std::bit_cast<std::uint32_t*>(has_news_on_card_),
          .reported = reinterpret_cast<std::uint32_t*>(author.reported_),
          .tag = (Word{author.number_} << kCallBits) | ++author.calls_};
}

void Log::reserve(Word tag) {
  const std::scoped_lock lock(mutex_);
  reserved_.push_back(tag);
}

void Log::release(Word tag) {
  const std::scoped_lock lock(mutex_);
  std::erase(reserved_, tag);
}

std::vector<Record> Log::take(Word tag) {
  const std::scoped_lock lock(mutex_);
  read();
  return extract_if(unread_.records, [&](const Record& record) { return record.tag == tag; });
}

Log::News Log::take_all() {
  const std::scoped_lock lock(mutex_);
  // An author may have launched, and been abandoned, since the caller waited.
  const bool may_forget = !abandoned_.empty() && driver().cuStreamQuery(our_stream()) == kSuccess;
  read();
  if (may_forget) {
    for (const std::uint32_t number : std::exchange(abandoned_, {})) authors_.erase(number);
  }
  const auto is_free = [&](const Record& record) {
    return std::ranges::count(reserved_, record.tag) == 0;
  };
  return {extract_if(unread_.records, is_free), std::exchange(unread_.has_overflowed, false)};
}

void Log::read() {
  const std::atomic_ref has_news(*has_news_);
  if (has_news == 0) return;
  // No kernel may write while the log is emptied, whichever stream or graph it belongs to.
  LW_CUDA(cuCtxSynchronize);
  abi::DeviceLog header{};
  download(&header, log_, sizeof(header), our_stream());
  std::vector<Word> words(std::min(header.used, kCapacity));
  download(words.data(), log_ + 1, words.size() * sizeof(Word), our_stream());
  upload(log_, &kEmptyLog, sizeof(kEmptyLog), our_stream());
  LW_CUDA(cuStreamSynchronize, our_stream());
  has_news = 0;

  for (std::span<const Word> rest = words; !rest.empty() && rest[0] != 0;) rest = parse(rest);
  if (header.failure[0] != 0) parse(header.failure);
  if (header.used > kCapacity) {
    unread_.has_overflowed = true;
    for (const auto& [number, author] : authors_) author->rearm();
  }
}

std::span<const Word> Log::parse(std::span<const Word> words) {
  const auto author = authors_.find(words[0] >> kCallBits);
  if (author == authors_.end() || words.size() < 2 ||
      words[1] >= author->second->messages().size()) {
    throw DriverError("the GPU's log is damaged: a kernel has written outside its arrays");
  }
  const abi::DeviceMessage& message = author->second->messages()[words[1]];
  Record record{author->second, words[0], &message, std::vector<Word>(message.value_count)};
  const std::size_t count = std::min(record.values.size(), words.size() - 2);
  std::ranges::copy(words.subspan(2, count), record.values.begin());
  unread_.records.push_back(std::move(record));
  return words.subspan(2 + count);
}

}  // namespace lanewise::runtime::cuda
