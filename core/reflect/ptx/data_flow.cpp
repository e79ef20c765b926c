#include "reflect/ptx/data_flow.h"

#include <algorithm>
#include <deque>
#include <iterator>
#include <unordered_set>
#include <utility>

#include "reflect/names.h"
#include "reflect/ptx/flow_graph.h"
#include "reflect/ptx/syntax.h"

namespace cubind {
namespace {

struct Definition {
  const PtxModule* file = nullptr;
  const PtxFunction* function = nullptr;
};

/// The kernels, and the functions that files share. A strong definition replaces a weak one.
using Definitions = std::unordered_map<std::string_view, Definition>;

bool has_modifier(const PtxStatement& statement, std::initializer_list<std::string_view> any) {
  return std::ranges::find_first_of(statement.modifiers, any) != statement.modifiers.end();
}

/// Turns a kernel, and each function that it reaches, into steps. All calls of a function share its nodes.
class KernelFlow {
 public:
  KernelFlow(const Definitions& linked, std::uint64_t& text_left) : linked_(linked), text_left_(text_left) {}

  /// Throws an Error, and changes nothing, if the code cannot be followed.
  void trace(const Definition& definition, KernelInfo& kernel) {
    Frame& entry = add_frame(definition);
    for (const Parameter& parameter : kernel.parameters)
      entry.parameters.push_back(graph_.add_variable(&parameter));
    for (std::size_t done = 0; done < frames_.size();) read_body(frames_[done++]);
    // Code that cannot be seen may read the block's shared memory, and may store its own globals.
    if (calls_unseen_code_) std::ranges::for_each(shared_, [&](Node address) { lose(address); });
    graph_.solve();
    kernel.may_store_globals = calls_unseen_code_ || graph_.is_stored(globals_);
    for (std::size_t i = 0; i < entry.parameters.size(); ++i)
      kernel.parameters[i].stored = graph_.stored_bytes(entry.parameters[i], kernel.parameters[i].size);
  }

 private:
  using Node = FlowGraph::Node;
  using Holds = FlowGraph::Holds;
  using Op = FlowGraph::Op;

  /// The nodes hold the addresses of a function's parameters and results.
  struct Frame {
    Definition definition;
    std::vector<Node> parameters, results;
  };

  /// The names that the current function has used or declared.
  struct Names {
    std::unordered_map<std::string_view, Node> nodes;
    std::unordered_set<std::string_view> numbered;  ///< "%r" for ".reg .b32 %r<5>".
    /// For each open scope, the names that it declares, with the nodes that they had outside it.
    std::vector<std::vector<std::pair<std::string_view, Node>>> scopes{1};
  };

  /// Puts a function on the list of those to read.
  Frame& add_frame(const Definition& definition) {
    const PtxFunction& function = *definition.function;
    const std::uint64_t size = function.body.size() + function.parameters.size() + function.results.size();
    if (size > text_left_) fail(Status::Unsupported, "the kernels share too much code");
    text_left_ -= size;
    return frames_.emplace_back(definition);
  }

  void read_body(const Frame& frame) {
    const PtxFunction& function = *frame.definition.function;
    file_ = frame.definition.file;
    names_ = {};
    for (std::size_t i = 0; i < frame.parameters.size(); ++i)
      declare(function.parameters[i].name, frame.parameters[i]);
    for (std::size_t i = 0; i < frame.results.size(); ++i)
      declare(function.results[i].name, frame.results[i]);
    for (PtxTokens tokens(function.body); !tokens.peek().empty();) {
      const PtxStatement statement = read_statement(tokens);
      if (statement.opcode == "{") {
        names_.scopes.emplace_back();
      } else if (statement.opcode == "}") {
        close_scope();
      } else if (statement.opcode.starts_with('.')) {
        read_directive(statement);
      } else if (statement.opcode == "call") {
        read_call(statement);
      } else if (!statement.is_plain || !read_instruction(statement)) {
        for (const PtxOperand& operand : statement.operands) lose(operand);
      }
    }
  }

  void declare(std::string_view name, Node node) {
    names_.scopes.back().emplace_back(name, std::exchange(names_.nodes[name], node));
  }

  void close_scope() {
    if (names_.scopes.size() == 1) fail(Status::Unsupported, "a brace is out of place");
    for (const auto& [name, outer] : names_.scopes.back()) names_.nodes[name] = outer;
    names_.scopes.pop_back();
  }

  void read_directive(const PtxStatement& statement) {
    const std::string_view space = statement.opcode;
    if (is_one_of(space, {".pragma", ".callprototype", ".calltargets", ".branchtargets"})) return;
    for (const PtxOperand& operand : statement.operands) {
      if (operand.terms.empty() || !is_one_of(space, {".reg", ".param", ".local", ".shared"}))
        fail(Status::Unsupported, "a directive is unknown");
      if (space == ".reg" && operand.terms.size() > 1) {
        names_.numbered.insert(operand.terms[0]);
      } else {
        // A .param carries an argument or a result. The call gives it the address of the callee's own.
        declare(operand.terms[0], space == ".shared"  ? shared_.emplace_back(graph_.add_variable())
                                  : space == ".local" ? graph_.add_variable()
                                                      : graph_.add_node());
      }
    }
  }

  /// Literals, labels, functions and special registers such as %tid all hold numbers.
  Node node_of(std::string_view term) {
    if (is_digit(term[0]) || term[0] == '-') return graph_.add_node(Holds::Number);
    Node& node = names_.nodes[term];
    if (node != FlowGraph::kMemory) return node;
    const auto variable = file_->variables.find(term);
    if (variable == file_->variables.end()) {
      const bool is_register =
          names_.numbered.contains(term.substr(0, term.find_last_not_of("0123456789") + 1));
      return node = graph_.add_node(is_register ? Holds::Nothing : Holds::Number);
    }
    if (!variable->second.is_shared) return node = derived(Op::Copy, globals_);
    // All `extern __shared__` arrays overlap, so they count as one variable with no known offsets.
    const bool is_extern = variable->second.binding.has_value();
    Node& address = shared_at_top_[is_extern ? nullptr : &variable->second];
    if (address == FlowGraph::kMemory) address = shared_.emplace_back(graph_.add_variable());
    return node = derived(is_extern ? Op::Align : Op::Copy, address);
  }

  Node derived(Op op, Node from, std::int64_t offset = 0) {
    const Node node = graph_.add_node();
    graph_.add({.op = op, .to = node, .from = from, .offset = static_cast<std::uint32_t>(offset)});
    return node;
  }

  /// One node for an operand, even if it is a vector.
  Node node_of(const PtxOperand& operand) {
    if (operand.terms.size() == 1) {
      const Node node = node_of(operand.terms[0]);
      return operand.offset == 0 ? node : derived(Op::Copy, node, operand.offset);
    }
    const Node all = graph_.add_node(Holds::Anything);
    for (const std::string_view term : operand.terms) graph_.add({Op::Mix, all, node_of(term)});
    return all;
  }

  void write(const PtxOperand& result, Op op, Node from) {
    // The parts of a vector are the parts of a value, and none of them is the value itself.
    for (const std::string_view term : result.terms)
      graph_.add({result.terms.size() == 1 || op == Op::Scale ? op : Op::Mix, node_of(term), from});
  }

  /// What code that is not understood may do: store the node's value, and put any other in its place.
  void lose(Node node) {
    graph_.add({Op::Mix, FlowGraph::kMemory, node});
    graph_.add({Op::Mix, node, FlowGraph::kMemory});
  }

  void lose(const PtxOperand& operand) {
    for (const std::string_view term : operand.terms) lose(node_of(term));
  }

  /// False if it is not understood.
  bool read_instruction(const PtxStatement& statement) {
    const std::vector<PtxOperand>& operands = statement.operands;
    if (operands.empty()) return true;
    if (std::ranges::count(operands, '[', &PtxOperand::bracket) != 0)
      return read_access(statement) || read_other_access(statement);
    return operands.size() >= 2 && !statement.modifiers.empty() && read_arithmetic(statement);
  }

  bool read_arithmetic(const PtxStatement& statement) {
    const std::string_view opcode = statement.opcode;
    const std::string_view type = statement.modifiers.back();
    const PtxOperand& result = statement.operands[0];
    const std::span sources = std::span(statement.operands).subspan(1);
    const auto write_each = [&](Op op, std::span<const PtxOperand> each) {
      for (const PtxOperand& source : each) write(result, op, node_of(source));
      return true;
    };
    const bool is_float = type.starts_with(".f") || type.starts_with(".bf");
    if (is_one_of(opcode, {"setp", "set", "testp", "isspacep", "match", "vote"}) ||
        (is_float && is_one_of(opcode, {"add", "sub", "mul", "fma", "mad", "div", "rcp", "sqrt", "rsqrt"}))) {
      write(result, Op::Scale, graph_.add_node(Holds::Number));
      return true;
    }
    if (is_one_of(opcode, {"mov", "cvta", "min", "max"})) return write_each(Op::Copy, sources);
    if (opcode == "selp") return write_each(Op::Copy, sources.first(sources.size() - 1));
    if (opcode == "shfl") return write_each(Op::Scale, sources);
    if (opcode == "cvt" && statement.modifiers.size() >= 2 && sources.size() == 1) {
      const std::uint64_t from = ptx_type_size(type);
      const std::string_view to = statement.modifiers[statement.modifiers.size() - 2];
      // A double has room for an address, and the arithmetic of floats is not followed.
      if (from == 8 && to == ".f64" && !is_float)
        graph_.add({Op::Copy, FlowGraph::kMemory, node_of(sources[0])});
      if (is_float || to.starts_with(".f")) return write_each(Op::Scale, sources);
      return write_each(ptx_type_size(to) <= from ? Op::Copy : from == 4 ? Op::Resize : Op::Scale, sources);
    }
    if (read_offset(statement, result, sources)) return true;
    if (is_one_of(opcode, {"mul", "div", "rem", "shl", "shr", "popc", "clz", "bfind"}))
      return write_each(Op::Scale, sources);
    return is_one_of(opcode,
                     {"add", "addc", "sub", "subc", "mad", "madc", "neg",  "abs",   "and",   "or",   "xor",
                      "not", "lop3", "shf", "prmt", "bfe", "bfi",  "brev", "mul24", "mad24", "redux"}) &&
           write_each(Op::Mix, sources);
  }

  /// The arithmetic that addresses are made with.
  bool read_offset(const PtxStatement& statement, const PtxOperand& result,
                   std::span<const PtxOperand> sources) {
    const std::string_view opcode = statement.opcode;
    if (sources.size() != (opcode == "mad" ? 3 : 2) || sources[1].terms.size() != 1 ||
        result.terms.size() != 1 || has_modifier(statement, {".cc", ".sat"})) {
      return false;
    }
    constexpr std::int64_t kMostAlignment = 4096;
    const std::optional<std::int64_t> literal = ptx_integer(sources[1].terms[0]);
    const bool is_small = literal && *literal >= -kMostAlignment && *literal <= kMostAlignment;
    if (opcode == "add" && literal) {
      write(result, Op::Copy, derived(Op::Copy, node_of(sources[0]), *literal));
    } else if (opcode == "add" || opcode == "sub") {
      graph_.add({opcode == "add" ? Op::Add : Op::Subtract, node_of(result), node_of(sources[0]),
                  node_of(sources[1])});
    } else if (opcode == "mad") {
      const Node product = derived(Op::Scale, node_of(sources[0]));
      graph_.add({Op::Scale, product, node_of(sources[1])});
      graph_.add({Op::Add, node_of(result), node_of(sources[2]), product});
    } else if (is_small && *literal >= 0 && (opcode == "and" || opcode == "rem")) {
      write(result, Op::LowBits, node_of(sources[0]));
    } else if (is_small && (opcode == "and" || opcode == "or")) {
      write(result, Op::Align, node_of(sources[0]));
    } else {
      return false;
    }
    return true;
  }

  /// A load, a store or an atomic operation, of a scalar or a vector.
  bool read_access(const PtxStatement& statement) {
    const std::string_view opcode = statement.opcode;
    const std::vector<PtxOperand>& operands = statement.operands;
    const bool loads = opcode == "ld" || opcode == "atom";
    if (!loads && opcode != "st" && opcode != "red") return false;
    if (operands.size() < 2 || statement.modifiers.empty() || has_modifier(statement, {".async"}))
      return false;
    const PtxOperand& address = operands[loads ? 1 : 0];
    const std::size_t lanes = operands[loads ? 0 : 1].terms.size();
    const std::uint32_t size = ptx_type_size(statement.modifiers.back());
    if (address.bracket != '[' || address.terms.size() != 1 || size == 0 || size > 16 ||
        (lanes > 1) != has_modifier(statement, {".v2", ".v4", ".v8"})) {
      return false;
    }
    const bool is_global = has_modifier(statement, {".global", ".const"});
    const Node base = is_global ? FlowGraph::kMemory : node_of(address.terms[0]);
    const auto access = [&](Op op, Node value, std::size_t lane) {
      const auto offset =
          static_cast<std::uint32_t>(address.offset) + static_cast<std::uint32_t>(lane * size);
      graph_.add(op == Op::Load ? FlowGraph::Step{op, value, base, FlowGraph::kMemory, offset, size}
                                : FlowGraph::Step{op, FlowGraph::kMemory, base, value, offset, size});
    };
    for (std::size_t lane = 0; loads && lane < lanes; ++lane)
      access(Op::Load, node_of(operands[0].terms[lane]), lane);
    for (const PtxOperand& value : std::span(operands).subspan(loads ? 2 : 1)) {
      for (std::size_t lane = 0; opcode != "ld" && lane < value.terms.size(); ++lane) {
        const Node node = value.terms.size() == 1 ? node_of(value) : node_of(value.terms[lane]);
        access(Op::Store, opcode == "st" ? node : derived(Op::Mix, node), lane);
      }
    }
    return true;
  }

  /// Textures, surfaces, matrices and asynchronous copies. They store no address, but may move what lies
  /// there.
  bool read_other_access(const PtxStatement& statement) {
    if (!is_one_of(statement.opcode,
                   {"ld",       "ldu",      "st",       "atom",     "red",      "cp",       "tex",
                    "tld4",     "txq",      "suld",     "sust",     "sured",    "suq",      "wmma",
                    "ldmatrix", "stmatrix", "mbarrier", "multimem", "prefetch", "prefetchu"})) {
      return false;
    }
    for (const PtxOperand& operand : statement.operands) {
      if (operand.bracket != '[') lose(operand);
      // Mixing an address into a node that nothing reads lets a private variable escape, and stores no
      // pointer.
      derived(Op::Mix, node_of(operand));
    }
    return true;
  }

  void read_call(const PtxStatement& statement) {
    // call (results), callee, (arguments), where either list may be absent.
    std::span operands(statement.operands);
    const auto take = [&](char bracket) {
      if (operands.empty() || operands[0].bracket != bracket) return std::span<const std::string_view>();
      return std::span(std::exchange(operands, operands.subspan(1))[0].terms);
    };
    const std::span results = take('(');
    const std::span callee = take(0);
    const std::span arguments = take('(');
    const bool is_direct = statement.is_plain && operands.empty() && callee.size() == 1;
    const std::string_view name = is_direct ? callee[0] : "";
    const Frame* frame = frame_of(name);
    if (frame != nullptr && frame->parameters.size() == arguments.size() &&
        frame->results.size() == results.size()) {
      for (std::size_t i = 0; i < arguments.size(); ++i)
        graph_.add({Op::Copy, node_of(arguments[i]), frame->parameters[i]});
      for (std::size_t i = 0; i < results.size(); ++i)
        graph_.add({Op::Copy, node_of(results[i]), frame->results[i]});
    } else if (frame == nullptr && is_one_of(name, {"vprintf", "__assertfail"})) {
      for (const std::string_view argument : arguments)
        graph_.add({Op::Copy, node_of(argument), graph_.add_variable()});
      for (const std::string_view result : results) lose(node_of(result));
    } else {
      for (const PtxOperand& operand : statement.operands) lose(operand);
      calls_unseen_code_ |= frame != nullptr || !is_one_of(name, {"malloc", "free"});
    }
  }

  /// Null if the function has no body here.
  const Frame* frame_of(std::string_view name) {
    const auto own = file_->functions.find(name);
    const auto linked = linked_.find(name);
    const bool is_static = own != file_->functions.end() && !own->second.binding;
    if (!is_static && linked == linked_.end()) return nullptr;
    const Definition definition = is_static ? Definition{file_, &own->second} : linked->second;
    const PtxFunction& function = *definition.function;
    const Frame*& known = frame_by_function_[&function];
    if (known != nullptr) return known;
    Frame& frame = add_frame(definition);
    const auto add_variable = [&](const PtxParameter& parameter) {
      if (parameter.in_register) fail(Status::Unsupported, "a parameter is passed in a register");
      return graph_.add_variable();
    };
    std::ranges::transform(function.parameters, std::back_inserter(frame.parameters), add_variable);
    std::ranges::transform(function.results, std::back_inserter(frame.results), add_variable);
    return known = &frame;
  }

  const Definitions& linked_;
  std::uint64_t& text_left_;
  FlowGraph graph_;
  Node globals_ = graph_.add_node(Holds::Pointer);  ///< The address of any global.
  std::vector<Node> shared_;                        ///< The address of each variable in shared memory.
  std::unordered_map<const PtxVariable*, Node> shared_at_top_;
  std::deque<Frame> frames_;
  std::unordered_map<const PtxFunction*, const Frame*> frame_by_function_;
  bool calls_unseen_code_ = false;
  const PtxModule* file_ = nullptr;
  Names names_;
};

}  // namespace

void trace_data_flow(const std::vector<const PtxModule*>& files, Interface& interface) {
  Definitions linked;
  // A function is read again for each kernel that reaches it. This limit keeps the time linear all the same.
  std::uint64_t text_left = std::uint64_t{4} << 20;
  for (const PtxModule* file : files) {
    text_left += 8 * file->text.size();
    for (const auto& [name, function] : file->functions) {
      if (function.binding == Binding::Strong) linked.erase(name);
      if (function.binding || function.is_kernel) linked.try_emplace(name, file, &function);
    }
  }
  const bool starts_with_address = std::ranges::any_of(files, &PtxModule::initialiser_holds_address);
  for (KernelInfo& kernel : interface.kernels) {
    const auto found = linked.find(kernel.symbol);
    if (found == linked.end() || found->second.function->parameters.size() != kernel.parameters.size())
      continue;
    try {
      KernelFlow(linked, text_left).trace(found->second, kernel);
    } catch (const Error&) {
      continue;
    }
    kernel.may_store_globals |= starts_with_address;
  }
}

}  // namespace cubind
