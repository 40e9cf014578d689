"""From LLVM IR to machine code."""

from llvmlite import binding, ir

from mathkern.lanes.target import Target


def target_machine(target: Target) -> binding.TargetMachine:
    binding.initialize_all_targets()
    binding.initialize_all_asmprinters()
    binding.initialize_native_asmparser()
    llvm_target = binding.Target.from_triple(target.triple)
    return llvm_target.create_target_machine(opt=3, **target.machine_options)


def optimize(module: ir.Module, machine: binding.TargetMachine) -> binding.ModuleRef:
    """Clean the module up. Its vectors and its unrolling are already as they should be."""
    module.triple, module.data_layout = machine.triple, str(machine.target_data)
    parsed = binding.parse_assembly(str(module))
    parsed.verify()
    tuning = binding.create_pipeline_tuning_options(speed_level=2)
    tuning.loop_vectorization = tuning.slp_vectorization = False
    tuning.loop_unrolling = tuning.loop_interleaving = False
    passes = binding.create_pass_builder(machine, tuning)
    passes.getModulePassManager().run(parsed, passes)
    return parsed


def object_code(module: ir.Module, target: Target) -> bytes:
    machine = target_machine(target)
    return bytes(machine.emit_object(optimize(module, machine)))


def loadable_code(module: ir.Module, target: Target) -> bytes:
    """An object for `loader.load`."""
    # The older linker keeps outside addresses among the writable data, but reserves no room.
    ir.GlobalVariable(module, ir.IntType(8), "room").initializer = ir.IntType(8)(1)
    return object_code(module, target.loadable())


def assembly(module: ir.Module, target: Target) -> str:
    machine = target_machine(target)
    return str(machine.emit_assembly(optimize(module, machine)))
