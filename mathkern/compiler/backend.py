"""From LLVM IR to machine code."""

from functools import cache

from llvmlite import binding, ir

from mathkern.lanes.target import Target


@cache
def target_machine(target: Target, quickly: bool = False) -> binding.TargetMachine:
    binding.initialize_all_targets()
    binding.initialize_all_asmprinters()
    binding.initialize_native_asmparser()
    llvm_target = binding.Target.from_triple(target.triple)
    return llvm_target.create_target_machine(opt=1 if quickly else 3, **target.machine_options)


def optimize(
    module: ir.Module, machine: binding.TargetMachine, quickly: bool = False
) -> binding.ModuleRef:
    """Clean the module up. Its vectors and its unrolling are already as they should be."""
    module.triple, module.data_layout = machine.triple, str(machine.target_data)
    parsed = binding.parse_assembly(str(module))
    parsed.verify()
    tuning = binding.create_pipeline_tuning_options(speed_level=2)
    tuning.loop_vectorization = tuning.slp_vectorization = False
    tuning.loop_unrolling = tuning.loop_interleaving = False
    passes = binding.create_pass_builder(machine, tuning)
    (_fewest_passes() if quickly else passes.getModulePassManager()).run(parsed, passes)
    return parsed


def _fewest_passes() -> binding.ModulePassManager:
    manager = binding.create_new_module_pass_manager()
    manager.add_sroa_pass()
    manager.add_aggressive_dce_pass()
    manager.add_tail_call_elimination_pass()
    return manager


def object_code(module: ir.Module, target: Target, quickly: bool = False) -> bytes:
    """Code that is made `quickly` runs more slowly, with the same results."""
    machine = target_machine(target, quickly)
    return bytes(machine.emit_object(optimize(module, machine, quickly)))


def loadable_code(module: ir.Module, target: Target, quickly: bool = False) -> bytes:
    """An object for `loader.load`."""
    # The older linker keeps outside addresses among the writable data, but reserves no room.
    ir.GlobalVariable(module, ir.IntType(8), "room").initializer = ir.IntType(8)(1)
    return object_code(module, target.loadable(), quickly)


def assembly(module: ir.Module, target: Target) -> str:
    machine = target_machine(target)
    return str(machine.emit_assembly(optimize(module, machine)))
